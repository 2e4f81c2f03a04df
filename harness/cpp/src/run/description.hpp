// What a run's results say about the run itself.
#pragma once

#include <string>
#include <vector>

#include "gpu/probe.hpp"
#include "model/pack.hpp"
#include "run/run.hpp"

namespace repro {

RunStart describe_run(const Pack& pack, const Machine& machine, const RunOptions& options);

/// What a green run would otherwise seem to have shown.
std::vector<std::string> limits_of(const std::vector<CellResult>& cells, const Machine& machine,
                                   const RunOptions& options);

}  // namespace repro
