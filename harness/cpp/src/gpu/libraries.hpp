// The libraries that are too large for a pack, and are used where the node has them.
#pragma once

#include <string>
#include <vector>

#include "gpu/tools.hpp"

namespace repro {

/// For good. Each is a path, or a soname that the loader or a toolkit on this node may have.
/// Returns the first that cannot be found, and throws for one that is there and does not load.
std::string load_libraries(const std::vector<std::string>& names);

/// Tries them in a child. The version is that of the first.
Tool prove_libraries(const std::vector<std::string>& names);

/// The child's side of that.
std::string describe_libraries(const std::vector<std::string>& names);

}  // namespace repro
