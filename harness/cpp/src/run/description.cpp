#include "run/description.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "gpu/variables.hpp"
#include "memory/store.hpp"
#include "system/process.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

std::string operating_system() {
  std::ifstream release("/etc/os-release");
  const std::string key = "PRETTY_NAME=";
  for (std::string line; std::getline(release, line);) {
    std::erase(line, '"');
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "Linux";
}

}  // namespace

RunStart describe_run(const Pack& pack, const Machine& machine, const RunOptions& options) {
  RunStart start;
  std::array<char, 32> stamp{};
  std::tm now{};
  const std::time_t seconds = std::time(nullptr);
  start.started.assign(
      stamp.data(), std::strftime(stamp.data(), stamp.size(), "%FT%TZ", gmtime_r(&seconds, &now)));
  utsname system{};
  uname(&system);
  start.format = results_format;
  start.node = node_name();
  start.kernel = system.release;
  start.os = operating_system();
  start.pack = pack_folder();
  start.trial = !options.driver.empty();
  start.filtered = !options.only.empty() || !options.cells.empty();
  start.matrix = pack.matrix;
  start.driver = machine.driver;
  start.gpus = machine.gpus;
  start.compilers = pack.compilers;
  start.repros = pack.repros;
  start.rerun = shell_quote(own_program()) + " run";
  if (!options.expectations.empty()) {
    start.rerun += " --expectations " + shell_quote(fs::absolute(options.expectations));
  }
  if (!options.baseline.empty())
    start.rerun += " --baseline " + shell_quote(fs::absolute(options.baseline));
  if (!options.driver.empty())
    start.rerun += " --driver " + shell_quote(fs::absolute(options.driver));
  if (options.interpret) {
    start.rerun += options.no_gpu ? " --interpret" : " --interpret --require-gpu";
  } else if (options.no_gpu) {
    start.rerun += " --no-gpu";
  }
  start.rerun += options.strict ? " --strict --cell" : " --cell";
  return start;
}

std::vector<std::string> limits_of(const std::vector<CellResult>& cells, const Machine& machine,
                                   const RunOptions& options) {
  std::vector<std::string> notes;
  if (!options.driver.empty()) {
    notes.emplace_back(
        "only this driver's libraries were tried: its kernel module was not tested, and nothing is "
        "remembered");
  }
  if (const auto settings = overridden_settings(); !settings.empty() && !machine.gpus.empty()) {
    notes.push_back("this run overrode " + some_of(settings, settings.size()) +
                    ", under which your programs may fare otherwise");
  }
  const std::size_t on_bus = nvidia_pci_devices(pci_class_gpu).size();
  if (!visible_devices() && !machine.gpus.empty() && machine.gpus.size() < on_bus) {
    notes.push_back("the PCI bus has " + counted(on_bus, "GPU") + ", and CUDA sees " +
                    std::to_string(machine.gpus.size()));
  }
  const auto any_jit = [&](auto test) {
    return std::ranges::any_of(cells, [&](const CellResult& cell) {
      return cell.route == "jit" && test(cell.observation);
    });
  };
  if (any_jit([](const Observation& seen) { return seen.cause == Cause::old_driver; }) &&
      !any_jit([](const Observation& seen) { return seen.ran(); })) {
    notes.push_back(
        "the driver's JIT was not tested, as all PTX here is too new for it; build with "
        "--toolkit " +
        machine.driver.cuda + " or older too");
  }
  return notes;
}

}  // namespace repro
