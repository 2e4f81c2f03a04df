// What a kernel must compute, from its operations' meanings alone.
#pragma once

#include <optional>

#include "kernel.hpp"

namespace hunt {

using LaneMask = u32;
constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }

/// What each thread's global record holds at the start, and so its local and shared ones.
Record first_record();

struct State {
  std::vector<Lanes> values;  // Of each variable.
  std::array<Memory, warp_size> memory;

  State();
  /// Takes up the variables that the kernel has gained.
  void declare(const Kernel& kernel);
  [[nodiscard]] u128 read(const Operand& operand, unsigned lane) const;
  [[nodiscard]] LaneMask where(const Operand& flag) const;
  /// Returns the lanes in which the result is not specified. If there are any, nothing has changed.
  LaneMask execute(const Statement& statement, LaneMask lanes);
};

/// Nothing if a result is not specified, an operation never runs, or a loop runs long.
std::optional<State> evaluate(const Kernel& kernel);

}  // namespace hunt
