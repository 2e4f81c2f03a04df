// Arithmetic on floats and doubles.
#include "interpreter/float_operands.hpp"

namespace repro::interpreter {
namespace {

void finish(Thread& t, Format format, u64 result, std::initializer_list<u64> operands) {
  t.set(format == f64 ? with_payload(t, result, operands) : float_result(t, format, result),
        format.width());
}

template <const Format& format>
void add(Thread& t) {
  const u64 a = float_operand(t, 1, format);
  const u64 b = float_operand(t, 2, format);
  finish(t, format, sum_of(flushing(t, format), a, b, rounding_of(t)), {a, b});
}

template <const Format& format>
void multiply(Thread& t) {
  const u64 a = float_operand(t, 1, format);
  const u64 b = float_operand(t, 2, format);
  finish(t, format, product_of(flushing(t, format), a, b, rounding_of(t)), {a, b});
}

template <const Format& format>
void multiply_and_add(Thread& t) {
  const u64 a = float_operand(t, 1, format);
  const u64 b = float_operand(t, 2, format);
  const u64 c = float_operand(t, 3, format);
  finish(t, format, fused_multiply_add(flushing(t, format), a, b, c, rounding_of(t)), {a, b, c});
}

void extreme(Thread& t) {
  u64 best = float_operand(t, 1, f32);
  for (std::size_t index = 2; index < t.instruction->values.size(); ++index) {
    best = float_extreme(t, f32, best, float_operand(t, index, f32));
  }
  t.set(best);
}

// Integer division starts from MUFU.RCP, whose exact result is not documented. It is one of the two
// floats around the true reciprocal, so the launch is run with each. All that is computed from the
// estimate stays in doubt until F2I makes an integer of it.
void reciprocal(Thread& t) {
  const u64 number = float_operand(t, 1, f32);
  const u64 magnitude = f32.magnitude(number);
  if (magnitude == 0) {
    t.set(number | f32.infinity());
    return;
  }
  constexpr u64 least_normal = 0x80'0000;
  constexpr u64 its_reciprocal = 0x7e80'0000;
  t.doubt(magnitude < least_normal || magnitude > its_reciprocal ? Doubt::approximation
                                                                 : Doubt::estimate);
  Grid& grid = *t.block->grid;
  grid.estimated = true;
  t.set(reciprocal_of(f32, number, grid.liberties.estimate_high ? Rounding::up : Rounding::down));
}

constexpr auto table = std::to_array<Semantics>({
    {"FADD", add<f32>},
    {"FMUL", multiply<f32>},
    {"FFMA", multiply_and_add<f32>},
    {"FMNMX", extreme},
    {"FMNMX3", extreme},
    {"MUFU", reciprocal},
    {"DADD", add<f64>},
    {"DMUL", multiply<f64>},
    {"DFMA", multiply_and_add<f64>},
});

}  // namespace

constexpr Family floats = table;

}  // namespace repro::interpreter
