#include "gpu/trial_driver.hpp"

#include <cstdlib>

#include "gpu/probe.hpp"
#include "system/error.hpp"

namespace repro {

Machine probe_machine_with(const fs::path& driver_folder) {
  if (driver_folder.empty()) return probe_machine();
  const std::string folder = fs::absolute(driver_folder);
  const fs::path library = fs::path(folder) / "libcuda.so.1";
  std::error_code absent;
  if (!fs::exists(library, absent)) {
    throw Error("--driver takes a folder with libcuda.so.1, and " + folder +
                " has none; the runner's `doctor --driver 595` fetches one, and names it");
  }
  if (folder.find_first_of(":;") != std::string::npos) {
    throw Error("the loader cannot search " + folder + ", as its name has a colon or semicolon");
  }
  const std::string rest = environment("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", (rest.empty() ? folder : folder + ':' + rest).c_str(), 1);
  Machine machine = probe_machine();
  // The loader passes over another processor's library in silence, and LD_PRELOAD outranks it.
  if (!machine.driver.library.empty() && !fs::equivalent(machine.driver.library, library, absent)) {
    throw Error("the loader chose " + machine.driver.library + ", and not " + library.string() +
                ": is LD_PRELOAD set, or is that library for another processor?");
  }
  return machine;
}

}  // namespace repro
