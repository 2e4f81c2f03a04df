// Makes a failing kernel small and plain, so that what is left is what the bug needs.
#pragma once

#include <functional>

#include "evaluator.hpp"

namespace hunt {

/// For each kernel, the lanes that go wrong. They come simplest first, and a judge for whom each
/// failure is dear may stop at the first.
using Judge = std::function<std::vector<LaneMask>(const std::vector<Kernel>&)>;

/// Every candidate's results are specified, as the kernel's own are.
Kernel shrink(const Kernel& kernel, LaneMask wrong, const Judge& judge);

}  // namespace hunt
