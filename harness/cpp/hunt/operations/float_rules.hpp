// What the modifiers of a float operation do. The sign and payload of a NaN are never specified.
#pragma once

#include "operation.hpp"

namespace hunt {

inline u64 operand(const Call& x, u128 bits) { return x.flushes ? x.format().flushed(bits) : bits; }

/// Whether -0 counts as within [0, 1] is left open.
inline u64 saturated(Call& x, Format format, u64 number) {
  if (number == format.sign()) return x.unspecified();
  if (format.is_nan(number) || format.is_negative(number)) return 0;
  return number < format.one() ? number : format.one();
}

inline u64 rectified(Call& x, Format format, u64 number) {
  if (number == format.sign()) return x.unspecified();
  return format.is_negative(number) && !format.is_nan(number) ? 0 : number;
}

/// Whether a result is flushed before or after it is rounded is left open.
template <class Compute>
u64 result(Call& x, Format format, bool flushes, const Compute& compute) {
  u64 number = compute(format);
  if (flushes) {
    const u64 early = compute(Format{format.exponent_bits, format.fraction_bits, true});
    number = x.only_if(early == format.flushed(number), early);
  }
  return x.saturates ? saturated(x, format, number) : number;
}

}  // namespace hunt
