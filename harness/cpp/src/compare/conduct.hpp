// The one comparison of then and now: for a machine's memory, a baseline and `diff`.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/types.hpp"

namespace repro {

/// As much of a cell's result as a comparison needs.
struct Conduct {
  Verdict verdict = Verdict::error;
  std::vector<Failure> failures;
  bool fails_run = false;
  bool may_be_skipped = false;  // That was accepted, and it is still held to this when it runs.

  [[nodiscard]] bool passed() const {
    return verdict == Verdict::pass || verdict == Verdict::fixed;
  }
  [[nodiscard]] bool ran() const {
    return verdict != Verdict::skipped && verdict != Verdict::error;
  }
};

Conduct conduct_of(const CellResult& cell);

/// Null where a run lacks the cell. `by_value` is false where a known bug may show otherwise.
Move move_between(const Conduct* was, const Conduct* now, bool by_value = true);

/// Whether a cell that is held to its past has fallen short of it.
bool is_worse(const Conduct* was, const Conduct& now);

/// Then and now; null where a GPU has no counterpart.
using GpuPair = std::pair<const GpuInfo*, const GpuInfo*>;

/// By UUID first, since the others are renumbered when one falls off the bus; then in order, so
/// that a replaced GPU meets its successor.
std::vector<GpuPair> pair_gpus(const std::vector<GpuInfo>& before,
                               const std::vector<GpuInfo>& after);

}  // namespace repro
