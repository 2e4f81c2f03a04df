// One run of the pack, from its options to its results.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/pack.hpp"
#include "model/results_file.hpp"

namespace repro {

struct RunOptions {
  std::vector<std::string> only;
  std::vector<std::string> cells;
  std::vector<std::string> architectures;  // To interpret; if empty, all that the pack has.
  fs::path results, baseline, expectations;
  fs::path driver;  // A folder of libraries to try in place of the installed driver's.
  bool require_gpu = false;
  bool no_gpu = false;
  bool interpret = false;
  bool may_skip_all = false;  // For one part of a larger run.
  bool strict = false;
  bool no_faults = false;
  bool json = false;
  int expect_gpus = 0;
  int workers = 0;  // For each GPU; 0 leaves it to the number of cores.
  /// If set, the observation of a cell that is to be left out.
  std::function<std::optional<Observation>(const Cell&, const About&)> leave_out;

  [[nodiscard]] bool demands_gpu() const {
    return require_gpu || expect_gpus > 0 || !driver.empty();
  }
};

Results run_pack(RunOptions options);
Results run_opened_pack(Pack pack, RunOptions options);

}  // namespace repro
