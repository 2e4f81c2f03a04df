// Runs a user's program once: confined, under a deadline, and watched for its use of the driver.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/process.hpp"

namespace repro {

struct Execution {
  std::optional<int> status;
  std::string output, errors;
  std::string driver;
  double seconds = 0;
};

/// The program starts in `folder`, and can write only there and under its TMPDIR.
Execution execute(const std::vector<std::string>& command, Variables variables,
                  const fs::path& folder, double seconds);

}  // namespace repro
