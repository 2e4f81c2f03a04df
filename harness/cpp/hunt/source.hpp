// Kernels as source text. In a module they are named k0, k1 and so on.
#pragma once

#include <span>

#include "kernel.hpp"

namespace hunt {

inline std::string kernel_name(std::size_t index) { return 'k' + std::to_string(index); }
inline std::string variable_name(int variable) { return 'v' + std::to_string(variable); }

// A disarmed kernel is a control for what goes wrong even unoptimised. The compiler is not shown
// its constants, and it has branches in place of guards.
std::string cuda_module(std::span<const Kernel> kernels, bool is_disarmed);
std::string ptx_module(std::span<const Kernel> kernels, int capability);
/// A kernel in PTX as a file for nvcc.
std::string inline_ptx(const Kernel& kernel, bool is_disarmed);

/// `constant_words`, with commas between them.
std::string constant_list();

}  // namespace hunt
