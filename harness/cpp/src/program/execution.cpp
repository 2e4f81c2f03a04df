#include "program/execution.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <sstream>

#include "gpu/variables.hpp"
#include "model/pack.hpp"
#include "system/confinement.hpp"
#include "system/error.hpp"
#include "system/pattern.hpp"

namespace repro {
namespace {

constexpr rlim_t largest_file = rlim_t{256} << 20U;
constexpr rlim_t usual_stack = rlim_t{8} << 20U;
const std::string loader_log = "loader";

void limit(decltype(RLIMIT_AS) resource, rlim_t wanted) noexcept {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = std::min(wanted, limits.rlim_max);
  setrlimit(resource, &limits);
}

/// NVRTC and nvJitLink look for the driver, and work without it. So does cuBLAS while it is being
/// loaded; it asks again when it needs a GPU.
bool wants_driver(const std::string& log) {
  const Pattern compiler("/lib(nvrtc|nvJitLink)[^/]*$");
  const Pattern blas("/libcublas[^/]*$");
  bool blas_asked = false;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const auto has = [&](const char* words) { return line.find(words) != std::string::npos; };
    if (has("initialize program:")) blas_asked = false;
    if (!has("file=libcuda.so")) continue;
    if (has("needed by")) return true;
    if (!has("loaded by") || compiler.find_in(line)) continue;
    if (!blas.find_in(line)) return true;
    blas_asked = true;
  }
  return blas_asked;
}

/// The loader leaves a log for each process, which tells what it looked for and what it got.
std::string use_of_driver(const fs::path& logs) {
  bool wanted = false;
  for (const auto& file : fs::directory_iterator(logs)) {
    if (file.path().stem() != loader_log || !file.is_regular_file()) continue;
    const std::string said = read_file(file);
    if (Pattern("calling init: [^\n]*/libcuda\\.so").find_in(said)) return "loaded";
    wanted = wanted || wants_driver(said);
  }
  return wanted ? "missing" : "unused";
}

/// Copies, so that the program may change or delete them.
void lay_out_files(const Cell& cell, const fs::path& folder) {
  try {
    fs::create_directories(folder / cell.start);
    for (const auto& [name, blob] : cell.files) {
      const fs::path copy = folder / name;
      fs::create_directories(blob.empty() ? copy : copy.parent_path());
      if (blob.empty()) continue;
      fs::copy_file(blob_path(blob), copy, fs::copy_options::overwrite_existing);
      fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(std::string("cannot copy the program's input: ") + error.what());
  }
}

}  // namespace

Execution execute_program(const Cell& cell, const Tool& tool, const fs::path& folder) {
  std::vector<std::string> command = cell.launcher;
  if (!tool.path.empty()) command.insert(command.begin(), tool.path);
  command.push_back(blob_path(cell.image));
  command.insert(command.end(), cell.arguments.begin(), cell.arguments.end());
  lay_out_files(cell, folder);
  const fs::path start = folder / cell.start;
  const std::string input = cell.input.empty() ? "" : read_file(blob_path(cell.input));

  std::optional<ScratchFolder> scratch(std::in_place);
  const fs::path temporary = scratch->path();
  Variables variables = variables_for(cell, nullptr, scratch);
  if (!cell.runtime.empty()) {
    fs::create_symlink(blob_path(cell.runtime), temporary / cell.runtime_name);
    const std::string others = environment("LD_LIBRARY_PATH");
    variables["LD_LIBRARY_PATH"] = temporary.string() + (others.empty() ? "" : ':' + others);
  }
  variables.insert({{"TMPDIR", temporary},
                    {"LC_ALL", "C"},
                    {"LD_DEBUG", "libs,files"},
                    {"LD_DEBUG_OUTPUT", temporary / loader_log}});
  const Confinement confinement({folder, temporary});
  const Descriptor errors = Descriptor::in_memory();
  const auto prepare = [&] {
    limit(RLIMIT_AS, RLIM_INFINITY);  // CUDA reserves far more address space than it uses.
    limit(RLIMIT_FSIZE, largest_file);
    limit(RLIMIT_STACK, usual_stack);
    return dup2(errors.number(), STDERR_FILENO) >= 0 && chdir(start.c_str()) == 0 &&
           confinement.enter();
  };

  const auto started = Clock::now();
  Child child(confinement.wrap(command), variables, input, prepare);
  const Exit exit = child.finish(started + cell.time_limit());
  const std::chrono::duration<double> took = Clock::now() - started;
  if (const auto why = child.failure_to_start(); !why.empty()) {
    throw Error("cannot start " + command.front() + ": " + why);
  }
  return {exit.shell_status(), child.end_of_output(), read_end(errors.number()),
          use_of_driver(temporary), took.count()};
}

}  // namespace repro
