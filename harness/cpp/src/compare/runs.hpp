// The `compare` command, behind `diff`: pairs the cells of two runs, GPU by GPU.
#pragma once

#include <string>

namespace repro {

/// Two runs in, as report/diff.py writes them; out, the cells that moved, by their positions.
std::string compare_json(const std::string& request);

}  // namespace repro
