// From what a machine shows to why, and what to do about it.
#pragma once

#include <string>
#include <vector>

#include "doctor/host.hpp"
#include "doctor/trial.hpp"

namespace repro {

struct Examination {
  Machine machine;
  Host host;
  std::vector<Trial> trials;  // One for each GPU.
};

struct Finding {
  std::string id, symptom, cause, remedy;
  bool is_problem = true;  // Else a note: the machine works.
};

Examination examine(const Machine& machine, bool try_kernels = true);

/// Problems first. `toolkits` are versions whose code is meant to run here.
std::vector<Finding> diagnose(const Examination& seen, int expect_gpus,
                              const std::vector<std::string>& toolkits);

/// A run's `problem`, which may be empty, and then the first problem that `doctor` would name.
std::string with_diagnosis(const std::string& problem, const Examination& seen, int expect_gpus);

/// How the loader came to choose this libcuda.
std::string origin_of(const std::string& library);

/// SASS runs on any driver of its toolkit's major version; PTX needs the minor version too.
bool accepts_sass(const DriverInfo& driver, const std::string& toolkit);
bool accepts_ptx(const DriverInfo& driver, const std::string& toolkit);

bool is_mig_instance(const GpuInfo& gpu);

}  // namespace repro
