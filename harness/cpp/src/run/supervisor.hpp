// Hands batches to executors, side by side. It never touches CUDA itself.
#pragma once

#include <vector>

#include "run/ledger.hpp"
#include "run/schedule.hpp"

namespace repro {

/// Observes every unit, with up to `workers` processes on each GPU; then repeats the surprises.
void supervise(const std::vector<Batch>& batches, Ledger& ledger, int workers);

}  // namespace repro
