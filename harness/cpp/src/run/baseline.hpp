// Earlier results that the user holds this run to.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compare/conduct.hpp"
#include "run/run.hpp"

namespace repro {

class Baseline {
 public:
  /// Empty unless the options name one. Refuses one that could hide what got worse.
  Baseline(const RunOptions& options, const std::vector<Cell>& cells, const Machine& machine);

  [[nodiscard]] const Conduct* recall(const CellResult& cell) const;
  [[nodiscard]] std::size_t gpus() const { return gpus_; }
  /// A sentence on the cells that ran and have no past in it; empty if there are none.
  [[nodiscard]] std::string note_on_unchecked(const std::vector<CellResult>& cells) const;

 private:
  std::map<std::pair<std::string, int>, Conduct> conduct_;  // By id, and the GPU's index then.
  std::map<int, int> index_then_{{no_gpu, no_gpu}};
  std::size_t gpus_ = 0;
};

}  // namespace repro
