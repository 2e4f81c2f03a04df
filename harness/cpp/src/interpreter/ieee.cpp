#include "interpreter/ieee.hpp"

#include <bit>
#include <utility>

namespace repro::interpreter {
namespace {

/// significand * 2^exponent
struct Exact {
  bool negative;
  u128 significand;
  int exponent;
};

int width_of(u128 number) {
  const auto high = static_cast<u64>(number >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<u64>(number));
}

/// That of the last bit of a subnormal.
int least_exponent(Format format) {
  return 2 - (1 << (format.exponent_bits - 1)) - static_cast<int>(format.fraction_bits);
}

Exact unpacked(Format format, u64 number) {
  const auto field = static_cast<int>(format.magnitude(number) >> format.fraction_bits);
  const u64 hidden = field == 0 ? 0 : u64{1} << format.fraction_bits;
  return {format.is_negative(number), hidden | (number & low_bits(format.fraction_bits)),
          least_exponent(format) + std::max(field - 1, 0)};
}

/// The last bit remembers whether anything was lost.
u128 shifted_sticky(u128 number, int count) {
  if (count >= 128) return number != 0 ? 1 : 0;
  const u128 kept = number >> count;
  return kept << count == number ? kept : kept | 1;
}

bool leads_away_from_zero(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::down : Rounding::up);
}

/// The magnitude as a whole multiple of 2^exponent.
u128 rounded_at(const Exact& exact, int exponent, Rounding rounding) {
  const int dropped = exponent - exact.exponent;
  if (dropped <= 0) return exact.significand << -dropped;
  const u128 with_two_more =
      dropped == 1 ? exact.significand << 1 : shifted_sticky(exact.significand, dropped - 2);
  const u128 kept = with_two_more >> 2;
  const auto quarters = static_cast<unsigned>(with_two_more & 3);
  const bool away = rounding == Rounding::nearest
                        ? quarters > 2 || (quarters == 2 && (kept & 1) != 0)
                        : quarters != 0 && leads_away_from_zero(rounding, exact.negative);
  return away ? kept + 1 : kept;
}

u64 with_sign(Format format, bool negative, u64 magnitude) {
  return negative ? format.sign() | magnitude : magnitude;
}

u64 packed(Format format, const Exact& exact, Rounding rounding) {
  if (exact.significand == 0) return with_sign(format, exact.negative, 0);
  const int precision = static_cast<int>(format.fraction_bits) + 1;
  const int unbounded = exact.exponent + width_of(exact.significand) - precision;
  if (format.flushes && unbounded < least_exponent(format)) {
    const int carry = width_of(rounded_at(exact, unbounded, rounding)) - precision;
    if (unbounded + carry < least_exponent(format)) return with_sign(format, exact.negative, 0);
  }
  const int last_bit = std::max(unbounded, least_exponent(format));
  // The hidden bit, and any carry out of it, add to the exponent's field.
  const u128 magnitude =
      (static_cast<u128>(last_bit - least_exponent(format)) << format.fraction_bits) +
      rounded_at(exact, last_bit, rounding);
  if (magnitude < format.infinity()) return with_sign(format, exact.negative, magnitude);
  const bool overflows =
      rounding == Rounding::nearest || leads_away_from_zero(rounding, exact.negative);
  return with_sign(format, exact.negative, overflows ? format.infinity() : format.infinity() - 1);
}

Exact normalised(const Exact& exact) {
  const int shift = 125 - width_of(exact.significand);
  return {exact.negative, exact.significand << shift, exact.exponent - shift};
}

Exact added(Exact a, Exact b, Rounding rounding) {
  if (a.significand == 0) std::swap(a, b);
  if (b.significand != 0) {
    a = normalised(a);
    b = normalised(b);
    if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand))
      std::swap(a, b);
    const u128 smaller = shifted_sticky(b.significand, a.exponent - b.exponent);
    a.significand = a.negative == b.negative ? a.significand + smaller : a.significand - smaller;
  }
  if (a.significand == 0 && a.negative != b.negative) a.negative = rounding == Rounding::down;
  return a;
}

bool is_infinite(Format format, u64 number) {
  return format.magnitude(number) == format.infinity();
}

}  // namespace

u64 fused_multiply_add(Format format, u64 a, u64 b, u64 c, Rounding rounding) {
  if (format.is_nan(a) || format.is_nan(b) || format.is_nan(c)) return format.nan();
  const bool negative = format.is_negative(a) != format.is_negative(b);
  if (is_infinite(format, a) || is_infinite(format, b)) {
    const bool cancels = is_infinite(format, c) && format.is_negative(c) != negative;
    const bool invalid = format.magnitude(a) == 0 || format.magnitude(b) == 0 || cancels;
    return invalid ? format.nan() : with_sign(format, negative, format.infinity());
  }
  if (is_infinite(format, c)) return c;
  const Exact x = unpacked(format, a);
  const Exact y = unpacked(format, b);
  const Exact product{negative, x.significand * y.significand, x.exponent + y.exponent};
  return packed(format, added(product, unpacked(format, c), rounding), rounding);
}

u64 sum_of(Format format, u64 a, u64 b, Rounding rounding) {
  return fused_multiply_add(format, a, format.one(), b, rounding);
}

// A zero of the product's own sign adds nothing, however it is rounded.
u64 product_of(Format format, u64 a, u64 b, Rounding rounding) {
  return fused_multiply_add(format, a, b, (a ^ b) & format.sign(), rounding);
}

u64 converted(Format from, u64 number, Format to, Rounding rounding) {
  if (from.is_nan(number)) return to.nan();
  if (is_infinite(from, number)) return with_sign(to, from.is_negative(number), to.infinity());
  return packed(to, unpacked(from, number), rounding);
}

u64 reciprocal_of(Format format, u64 number, Rounding rounding) {
  const auto [negative, divisor, exponent] = unpacked(format, number);
  constexpr int scale = 120;
  constexpr u128 dividend = u128{1} << scale;
  const u128 quotient = dividend / divisor | (dividend % divisor != 0 ? 1 : 0);
  return packed(format, {negative, quotient, -scale - exponent}, rounding);
}

u64 from_integer(Format format, i128 number, Rounding rounding) {
  return packed(format, {number < 0, static_cast<u128>(number < 0 ? -number : number), 0},
                rounding);
}

i128 to_integer(Format format, u64 number, Rounding rounding) {
  Exact exact = unpacked(format, number);
  exact.exponent = is_infinite(format, number) ? 64 : std::min(exact.exponent, 64);
  const auto magnitude = static_cast<i128>(rounded_at(exact, 0, rounding));
  return exact.negative ? -magnitude : magnitude;
}

std::partial_ordering compare(Format format, u64 a, u64 b) {
  if (format.is_nan(a) || format.is_nan(b)) return std::partial_ordering::unordered;
  if (format.magnitude(a | b) == 0) return std::partial_ordering::equivalent;
  return format.rank(a) <=> format.rank(b);
}

}  // namespace repro::interpreter
