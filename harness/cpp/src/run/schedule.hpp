// Decides what can run here, and which cells may share a process.
#pragma once

#include <optional>
#include <vector>

#include "run/ledger.hpp"

namespace repro {

/// Units that one worker runs in turn: all on one GPU, with one runtime, tool and environment.
/// Or else all of a user's programs.
using Batch = std::vector<Unit>;

/// The observation of an entry that needs no worker: a compile's outcome, or why it cannot run.
std::optional<Observation> foregone(const Entry& entry, const Machine& machine, bool no_faults);

std::vector<Batch> schedule(const std::vector<Entry*>& entries);

}  // namespace repro
