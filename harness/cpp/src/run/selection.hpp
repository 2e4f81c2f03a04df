// Which of a pack's cells a run takes.
#pragma once

#include "model/pack.hpp"
#include "run/run.hpp"

namespace repro {

/// Cells named one by one bring their controls, without which they cannot be judged.
void select_cells(Pack& pack, const RunOptions& options);
void drop_repros_without_cells(Pack& pack);

}  // namespace repro
