// What kernels have in common. Grouping and steering rest on it.
#pragma once

#include "kernel.hpp"

namespace hunt {

/// Its families of operations, which feeds which, and what is special about their operands. A
/// kernel that has all the traits of a shrunk one is likely to fail for the same reason.
std::set<std::string> traits_of(const Kernel& kernel);

/// The kernel with one operation replaced by one of another family, for each that fits. Those
/// that still fail show which operations the bug does not care about.
std::vector<Kernel> relatives_of(const Kernel& kernel, int capability);

}  // namespace hunt
