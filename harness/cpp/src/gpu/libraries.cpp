#include "gpu/libraries.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "gpu/probe.hpp"
#include "gpu/tool_search.hpp"
#include "system/pattern.hpp"

namespace repro {
namespace {

std::vector<fs::path> toolkit_folders() {
  std::vector<fs::path> folders;
  if (const std::string home = environment("CUDA_HOME"); !home.empty()) folders.emplace_back(home);
  for (const fs::path nvcc : find_programs("nvcc")) folders.push_back(nvcc.parent_path() / "..");
  folders.emplace_back("/usr/local/cuda");
  return folders;
}

// As the node's own programs would find it, and failing that in the node's toolkit.
void* load(const std::string& name) {
  std::vector<std::string> places{name};
  for (const fs::path& toolkit :
       name.starts_with('/') ? std::vector<fs::path>{} : toolkit_folders()) {
    places.insert(places.end(), {toolkit / "lib64" / name, toolkit / "lib" / name});
  }
  for (const std::string& place : places) {
    if (void* library = dlopen(place.c_str(), RTLD_NOW)) return library;
    const std::string why = dlerror();
    if (!why.starts_with(place + ": cannot open")) throw Error(why);
  }
  return nullptr;
}

// libcublas.so.12 has cublasGetProperty, and so on.
std::string version_of(const std::string& name) {
  const std::string file = fs::path(name).filename();
  const std::string stem = file.substr(0, file.find('.')).substr(std::string_view("lib").size());
  void* function = dlsym(load(name), (stem + "GetProperty").c_str());
  std::string version;
  for (int part = 0; part < 3 && function != nullptr; ++part) {
    int value = 0;
    if (reinterpret_cast<int (*)(int, int*)>(function)(part, &value) != 0) return "";
    version += (part == 0 ? "" : ".") + std::to_string(value);
  }
  return version;
}

}  // namespace

std::string load_libraries(const std::vector<std::string>& names) {
  const auto missing =
      std::ranges::find_if(names, [](const auto& name) { return load(name) == nullptr; });
  return missing == names.end() ? "" : *missing;
}

std::string describe_libraries(const std::vector<std::string>& names) {
  const std::string missing = load_libraries(names);
  return missing.empty() ? "version=" + version_of(names.at(0)) + '\n'
                         : "missing=" + missing + '\n';
}

Tool prove_libraries(const std::vector<std::string>& names) {
  std::vector<std::string> command{own_program(), "report-libraries"};
  command.insert(command.end(), names.begin(), names.end());
  Child child(command, {});
  const Exit exit = child.finish(Clock::now() + driver_deadline());
  const std::string said = child.output();
  const auto answer = [&](const std::string& key) {
    const auto line = Pattern(key + "=[^\n]*").find_in(said);
    return line ? std::optional(line->substr(key.size() + 1)) : std::nullopt;
  };
  Tool library;
  if (const auto version = answer("version")) {
    library.version = *version;
  } else if (const auto missing = answer("missing")) {
    library.obstacle = "built only: this node has no " + fs::path(*missing).filename().string();
  } else {
    library.broken = true;
    library.obstacle = names.at(0) + " does not load here: the attempt " + exit.describe() + ", " +
                       said.substr(0, std::min<std::size_t>(said.find('\n'), 300));
  }
  return library;
}

}  // namespace repro
