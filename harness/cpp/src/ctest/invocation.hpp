// The ctest that started this process. CTest tells a test nothing, so /proc is asked.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/types.hpp"
#include "system/files.hpp"

namespace repro {

/// CTest calls its hooks even when it runs no test.
bool ctest_only_lists();

bool ctest_reruns_failed();

/// The repros that its command line selects; none where that takes more than names and labels.
std::vector<std::string> selected_repros(const std::map<std::string, About>& repros);

/// A private folder for this one invocation, so that nodes that share a pack never meet.
fs::path invocation_folder();

}  // namespace repro
