// What each cell last did on this machine. What got worse is not learnt until it is accepted.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "memory/store.hpp"

namespace repro {

class MachineMemory {
 public:
  /// `sought_gpus` is false for a run that did not look for any, and so can miss none.
  MachineMemory(const Machine& machine, bool sought_gpus);

  /// Null for a cell that is new here, as that of an edited repro is.
  [[nodiscard]] const Conduct* recall(const CellResult& cell) const;
  [[nodiscard]] bool has_got_worse(const CellResult& cell) const;
  [[nodiscard]] const std::string& last_driver() const { return records_.at(no_gpu).driver; }
  /// A sentence for the GPUs that this node had, and has no more.
  [[nodiscard]] std::vector<std::string> losses() const;

  /// Returns whether that leaves `accept` anything to do for these cells, or for a GPU.
  [[nodiscard]] bool learn(const std::vector<CellResult>& cells) const;

 private:
  void learn_gpus(Record& node) const;

  const Machine* machine_;
  bool sought_gpus_;
  bool sees_whole_node_ = false;
  std::map<int, Record> records_;  // By the GPU's index.
  std::vector<GpuInfo> gone_;
};

/// The CUDA version of the oldest driver that this node has run cells under; else empty.
std::string oldest_remembered_driver();

}  // namespace repro
