// The one search for the toolkit's tools. The runner adds its folders through PATH.
#pragma once

#include <string>
#include <vector>

namespace repro {

/// The program that a variable such as CUDA_REPROS_CUDA_GDB names; or else every one of this name
/// on PATH, in CUDA_HOME and in /usr/local/cuda, in that order.
std::vector<std::string> find_programs(const std::string& name);

}  // namespace repro
