// What the modifiers of floating-point instructions do to operands and results.
#pragma once

#include "interpreter/ieee.hpp"
#include "interpreter/thread.hpp"

namespace repro::interpreter {

Rounding rounding_of(const Thread& t);

/// Of a packed pair: f16 or bf16.
Format half_format(const Thread& t);

/// With its signs and FTZ applied. Of a packed pair, that which goes to this `half` of the result.
u64 float_operand(Thread& t, std::size_t index, Format format, unsigned half = 0);

/// The format, with FTZ applied to its results.
Format flushing(const Thread& t, Format format);

/// With SAT applied.
u64 float_result(const Thread& t, Format format, u64 result);

/// The least or greatest, by the first predicate. A NaN loses, unless the modifier is NAN.
u64 float_extreme(Thread& t, Format format, u64 a, u64 b);

/// Gives a double that is NaN the payload that a GPU would, from the operands that made it.
u64 with_payload(Thread& t, u64 result, std::initializer_list<u64> operands);

/// Makes each half of the result apart, so that a doubt about one does not touch the other.
template <class Function>
void set_halves(Thread& t, const Function& half_of_result) {
  const Word low = t.derived(half_of_result(0U));
  t.dismiss();
  const Word high = t.derived(half_of_result(1U));
  t.set_exact({(low.bits & 0xffff) | high.bits << 16, (low.unknown & 0xffff) | high.unknown << 16,
               std::max(low.doubt, high.doubt)});
}

}  // namespace repro::interpreter
