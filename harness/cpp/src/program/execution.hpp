// Runs a user's program once: confined, under a deadline, and watched for its use of the driver.
#pragma once

#include "gpu/tools.hpp"
#include "model/types.hpp"

namespace repro {

/// The program starts in `folder`, among its files, and can write only there and under its TMPDIR.
Execution execute_program(const Cell& cell, const Tool& tool, const fs::path& folder);

}  // namespace repro
