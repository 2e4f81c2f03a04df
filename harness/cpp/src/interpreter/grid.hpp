// One run of a launch: what its threads share.
#pragma once

#include <array>

#include "interpreter/device.hpp"
#include "interpreter/program.hpp"

namespace repro::interpreter {

// Where the other spaces appear among generic addresses. Any would do that nothing else uses.
constexpr u64 shared_window = 0x7f10'0000'0000;
constexpr u64 local_window = 0x7f20'0000'0000;
constexpr u64 constant_window = 0x7f30'0000'0000;
constexpr u64 window_bytes = 1 << 24;
constexpr u32 stack_top = 0xfffdc0;
constexpr u32 bank_of_variables = 3;

/// The choices that a GPU is free to make. A result must be the same under each.
struct Liberties {
  bool reverse_order = false;  // Of blocks, warps, paths and lanes.
  bool estimate_high = false;
};

class Code;

struct Grid {
  Code* code;
  u64 entry;
  Shape shape;
  u32 shared_bytes;
  u32 stack_bytes;
  std::array<Bytes*, 32> banks;
  GlobalMemory* memory;
  Liberties liberties;
  u64 steps_left;  // A step is one instruction of one thread.
  bool estimated = false;
};

struct Block {
  Grid* grid;
  std::array<u32, 3> index;
  Bytes shared;

  // The threads that have come to a BAR.RED, and how many of them with a true predicate.
  enum class Reduction : u8 { none, count, all, any };
  Reduction reduction = Reduction::none;
  u32 voters = 0;
  u32 ayes = 0;
};

/// Throws a Refusal or a Fault.
void run_grid(Grid& grid);

/// The position of the n-th thread or block.
inline std::array<u32, 3> position_in(const std::array<u32, 3>& extent, u64 number) {
  return {static_cast<u32>(number % extent[0]), static_cast<u32>(number / extent[0] % extent[1]),
          static_cast<u32>(number / extent[0] / extent[1])};
}

inline u64 volume_of(const std::array<u32, 3>& extent) {
  return u64{extent[0]} * extent[1] * extent[2];
}

}  // namespace repro::interpreter
