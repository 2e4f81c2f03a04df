#include "gpu/variables.hpp"

#include <cstdlib>
#include <utility>

#include "system/words.hpp"

namespace repro {
namespace {

// The entry of CUDA_VISIBLE_DEVICES that selects this GPU; an index in that list counts from it.
std::string visible_name(int index) {
  const auto listed = visible_devices().value_or(std::vector<std::string>{});
  return std::cmp_less(index, listed.size()) ? listed[index] : std::to_string(index);
}

}  // namespace

const Variables& pinned_variables() {
  static const Variables variables{{"CUDA_CACHE_DISABLE", "1"},
                                   {"CUDA_FORCE_PTX_JIT", "0"},
                                   {"CUDA_FORCE_JIT", "0"},
                                   {"CUDA_DISABLE_PTX_JIT", "0"},
                                   {"CUDA_DISABLE_JIT", "0"},
                                   {"CUDA_LAUNCH_BLOCKING", "0"},
                                   {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "0"},
                                   {"CUDA_DEVICE_WAITS_ON_EXCEPTION", "0"}};
  return variables;
}

std::vector<std::string> overridden_settings() {
  std::vector<std::string> settings;
  for (const auto& [name, pinned] : pinned_variables()) {
    const std::string own = environment(name.c_str());
    // 0 is the default of each.
    if (!own.empty() && own != "0" && own != pinned)
      settings.push_back(name + '=' + shell_quote(own));
  }
  return settings;
}

std::optional<std::vector<std::string>> visible_devices() {
  const char* setting = std::getenv("CUDA_VISIBLE_DEVICES");
  if (setting == nullptr) return std::nullopt;
  return split_at_commas(setting);
}

Variables variables_on(const GpuInfo* gpu) {
  Variables variables = pinned_variables();
  // A process sees its GPU alone, so that a repro that uses device 0 tests this one.
  if (gpu != nullptr) variables["CUDA_VISIBLE_DEVICES"] = visible_name(gpu->index);
  return variables;
}

Variables variables_for(const Cell& cell, const GpuInfo* gpu,
                        std::optional<ScratchFolder>& scratch) {
  Variables variables = variables_on(gpu);
  if (cell.peer && gpu != nullptr)
    variables["CUDA_VISIBLE_DEVICES"] += ',' + visible_name(gpu->peer);
  if (cell.forces_jit()) variables["CUDA_FORCE_PTX_JIT"] = "1";
  if (cell.kind == Kind::kernel) {
    // A context with one queue is made in half the time, and `kernel` repros use one stream.
    variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
  } else if (!environment("CUDA_DEVICE_MAX_CONNECTIONS").empty()) {
    // The default. Streams that share a queue take turns, which would hide a lost dependency.
    variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "8";
  }
  const std::string placeholder = "{scratch}";
  for (auto [name, value] : cell.env) {
    if (const auto at = value.find(placeholder); at != std::string::npos) {
      if (!scratch) scratch.emplace();
      value.replace(at, placeholder.size(), scratch->path());
    }
    variables[name] = value;
  }
  return variables;
}

}  // namespace repro
