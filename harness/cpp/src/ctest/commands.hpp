// The commands behind the pack's CTest files. Each returns an exit status.
#pragma once

#include <string>

#include "run/run.hpp"

namespace repro {

int ctest_begin();
/// The fixture: runs the selected repros together, and fails for what is no repro's fault.
int ctest_run(RunOptions options);
/// Reports one repro, and first runs it if the fixture has not.
int ctest_verdict(const std::string& repro, RunOptions options);
/// Fails when no test ran, which CTest alone would call success.
int ctest_summary(bool everything);

}  // namespace repro
