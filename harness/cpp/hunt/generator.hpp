// Makes kernels whose every result is specified.
#pragma once

#include "kernel.hpp"

namespace hunt {

struct Wish {
  Language language = Language::cuda;
  int capability = 0;
  bool may_wait = false;            // Loops, barriers and operations that become calls.
  std::set<std::string> without{};  // Names of operations.

  bool operator==(const Wish&) const = default;
};

/// It depends on its arguments alone.
Kernel generate(const Wish& wish, u64 seed, u64 number);

/// A kernel for each operation, with loaded operands: these put the meanings to the test.
std::vector<Kernel> each_operation_alone(const Wish& wish, u64 seed);

}  // namespace hunt
