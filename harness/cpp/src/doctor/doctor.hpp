// The `doctor` command: what this machine has, what is wrong with it, and what to do.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace repro {

struct DoctorOptions {
  std::vector<std::string> toolkits;  // Versions to judge, besides the pack's.
  std::string driver;                 // A folder of libraries to use, and not the installed ones.
  int expect_gpus = 0;
  bool json = false;
};

/// Returns the exit status: 0 if every GPU ran a kernel, else 2.
int run_doctor(std::ostream& out, DoctorOptions options);

}  // namespace repro
