// A run's verdict, on one screen.
#pragma once

#include <ostream>

#include "model/results_file.hpp"

namespace repro {

/// What changed, then the counts, the machine and the conclusion. With `everything`, the details
/// come before them, and nothing is cut.
void print_summary(std::ostream& out, const Results& results, bool everything);

}  // namespace repro
