// Running under another release's forward-compatibility libraries, over the installed module.
#pragma once

#include "model/types.hpp"
#include "system/files.hpp"

namespace repro {

/// Makes every later child process load libcuda from this folder, and probes under it. With no
/// folder, it only probes.
Machine probe_machine_with(const fs::path& driver_folder);

}  // namespace repro
