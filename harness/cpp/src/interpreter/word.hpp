// Values that remember which of their bits nobody knows, and why.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace repro::interpreter {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
__extension__ using u128 = unsigned __int128;
__extension__ using i128 = __int128;

/// Of two doubts, the later in this list is reported.
enum class Doubt : u8 {
  none,
  estimate,  // The bits are one of two possibilities: see `reciprocal` in floats.cpp.
  approximation,
  nan_payload,
  thread_order,
  absent_lane,
  constant,
  local,
  shared,
  predicate,
  reg
};

struct Word {
  u32 bits = 0;
  u32 unknown = 0;
  Doubt doubt = Doubt::none;

  static Word doubtful(Doubt why) { return {0, ~0U, why}; }
  /// The doubt about these bits.
  [[nodiscard]] Doubt doubt_in(u32 mask = ~0U) const {
    return (unknown & mask) != 0 ? doubt : Doubt::none;
  }
};

/// `what` is the thing that would depend on it.
[[noreturn]] void refuse_doubt(Doubt doubt, const std::string& what);

inline u32 certain(const Word& word, const char* what) {
  if (word.unknown != 0) refuse_doubt(word.doubt, what);
  return word.bits;
}

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr i64 sign_extended(u64 value, unsigned width) {
  return static_cast<i64>(value << (64 - width)) >> (64 - width);
}

constexpr i128 extended(u64 value, unsigned width, bool is_signed) {
  return is_signed ? i128{sign_extended(value, width)} : i128{value & low_bits(width)};
}

}  // namespace repro::interpreter
