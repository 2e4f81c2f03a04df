// What one run of a user's program shows. Its output is judged later, against that of other runs.
#pragma once

#include "model/types.hpp"

namespace repro {

/// It passes by its exit status, and counts for nothing where it lacked a working GPU. `canary`, if
/// any, is the observation of a trivial program from the same toolkit.
Observation judge_execution(const Execution& execution, const Observation* canary);

/// The same for the runner: from {execution, canary} to an observation.
std::string judge_execution_json(const std::string& request);

}  // namespace repro
