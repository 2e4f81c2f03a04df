// A fix is a property of a version: seen on one target, it is expected on all.
#pragma once

#include "judge/expectation.hpp"

namespace repro {

/// Whether the bug was measured failing on an older version than the point's, and then passing in
/// that same setting, whatever the point's own GPU, host compiler and flags.
bool seen_fixed(const Expectation& expectation, const Point& point);

}  // namespace repro
