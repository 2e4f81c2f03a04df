// IEEE 754 arithmetic on bits, in integers alone: no host's floating point is involved.
#pragma once

#include <compare>

#include "interpreter/word.hpp"

namespace repro::interpreter {

enum class Rounding : u8 { nearest, to_zero, down, up };

struct Format {
  unsigned exponent_bits, fraction_bits;
  bool flushes = false;  // A result that is tiny even when rounded to full precision is zero.

  bool operator==(const Format&) const = default;
  [[nodiscard]] constexpr unsigned width() const { return 1 + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr u64 sign() const { return u64{1} << (width() - 1); }
  [[nodiscard]] constexpr u64 infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  [[nodiscard]] constexpr u64 one() const { return low_bits(exponent_bits - 1) << fraction_bits; }
  /// The one that a GPU makes, but for doubles.
  [[nodiscard]] constexpr u64 nan() const { return sign() - 1; }

  [[nodiscard]] constexpr u64 magnitude(u64 number) const { return number & (sign() - 1); }
  [[nodiscard]] constexpr bool is_negative(u64 number) const { return (number & sign()) != 0; }
  [[nodiscard]] constexpr bool is_nan(u64 number) const { return magnitude(number) > infinity(); }
  [[nodiscard]] constexpr u64 flushed(u64 number) const {
    return (number & infinity()) == 0 ? number & sign() : number;
  }
  /// A key that sorts numbers, with -0 before +0.
  [[nodiscard]] constexpr i64 rank(u64 number) const {
    const auto size = static_cast<i64>(magnitude(number));
    return is_negative(number) ? -size - 1 : size;
  }
};

constexpr Format f16{5, 10};
constexpr Format bf16{8, 7};
constexpr Format f32{8, 23};
constexpr Format f64{11, 52};

// Where the result is a NaN, these give `nan()`.
u64 fused_multiply_add(Format format, u64 a, u64 b, u64 c, Rounding rounding);
u64 sum_of(Format format, u64 a, u64 b, Rounding rounding);
u64 product_of(Format format, u64 a, u64 b, Rounding rounding);
u64 converted(Format from, u64 number, Format to, Rounding rounding);

/// Of a number that is finite and not zero.
u64 reciprocal_of(Format format, u64 number, Rounding rounding);
u64 from_integer(Format format, i128 number, Rounding rounding);
/// Of a number that is no NaN. One that is too large for 64 bits gives some other that is.
i128 to_integer(Format format, u64 number, Rounding rounding);
std::partial_ordering compare(Format format, u64 a, u64 b);

}  // namespace repro::interpreter
