// Whether a machine was fit to be tested. A problem is why it was not; empty if it was.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "model/pack.hpp"
#include "run/ledger.hpp"
#include "run/run.hpp"

namespace repro {

class Fitness {
 public:
  /// Takes the whole pack, before any filter.
  Fitness(const Pack& pack, const RunOptions& options);

  [[nodiscard]] std::string problem_before(const std::vector<Cell>& cells, const Machine& machine,
                                           std::size_t gpus_in_baseline) const;
  [[nodiscard]] std::string problem_after(const std::vector<Entry>& entries,
                                          const Machine& machine) const;

 private:
  [[nodiscard]] std::string gpu_without_sass(const Machine& machine) const;

  const RunOptions* options_;
  bool for_gpu_;
  std::set<std::array<int, 2>> sass_runs_on_;
};

}  // namespace repro
