// The run.sh of a sweep's pack.
#pragma once

namespace repro {

/// Runs the pack into its results/, and prints a line for each toolkit. Returns 1 if the program
/// fails with one of them, 2 if it could run with none, and otherwise 0.
int run_sweep();

}  // namespace repro
