// Tells from a cubin which kernels end whatever the compiler has done to them.
#pragma once

#include <set>
#include <string>

namespace hunt {

/// Those whose code only runs forwards: it has no backward or computed branch, call, barrier or
/// wait. For sm_75 and later.
std::set<std::string> kernels_sure_to_end(const std::string& cubin);

}  // namespace hunt
