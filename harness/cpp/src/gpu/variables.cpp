#include "gpu/variables.hpp"

#include <cstdlib>
#include <sstream>

namespace repro {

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
  std::vector<std::string> names;
  std::istringstream listed(setting);
  for (std::string name; std::getline(listed, name, ',');) names.push_back(name);
  return names;
}

}  // namespace repro
