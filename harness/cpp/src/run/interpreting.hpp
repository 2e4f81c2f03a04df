// Which of a pack's interpreted cells a run takes, and what it must say of them.
#pragma once

#include <string>
#include <vector>

#include "model/pack.hpp"
#include "run/ledger.hpp"
#include "run/run.hpp"

namespace repro {

/// Takes out those of other architectures than the options name, and those that a GPU makes
/// needless. They are then no part of the run, and not even skipped.
void choose_interpreted(Pack& pack, const RunOptions& options, const Machine& machine);

/// Why none of the kernels among these cells was interpreted; empty if one was, or there is none.
std::string why_nothing_was_interpreted(const std::vector<Entry>& entries);

}  // namespace repro
