// Arithmetic on packed pairs of 16-bit floats.
#include "interpreter/float_operands.hpp"

namespace repro::interpreter {
namespace {

template <class Operation>
void on_halves(Thread& t, const Operation& operation) {
  const Format format = flushing(t, half_format(t));
  set_halves(t, [&](unsigned half) {
    const auto operand = [&](std::size_t index) { return float_operand(t, index, format, half); };
    return float_result(t, format, operation(format, operand));
  });
}

void add(Thread& t) {
  if (t.has("F32")) {
    const u64 a = converted(f16, float_operand(t, 1, f16), f32, Rounding::nearest);
    const u64 b = converted(f16, float_operand(t, 2, f16), f32, Rounding::nearest);
    t.set(sum_of(f32, a, b, Rounding::nearest));
    return;
  }
  on_halves(t, [](Format format, const auto& operand) {
    return sum_of(format, operand(1), operand(2), Rounding::nearest);
  });
}

void multiply(Thread& t) {
  on_halves(t, [](Format format, const auto& operand) {
    return product_of(format, operand(1), operand(2), Rounding::nearest);
  });
}

void multiply_and_add(Thread& t) {
  on_halves(t, [](Format format, const auto& operand) {
    return fused_multiply_add(format, operand(1), operand(2), operand(3), Rounding::nearest);
  });
}

void extreme(Thread& t) {
  on_halves(t, [&t](Format format, const auto& operand) {
    return float_extreme(t, format, operand(1), operand(2));
  });
}

constexpr auto table = std::to_array<Semantics>({
    {"HADD2", add},
    {"HMUL2", multiply},
    {"HFMA2", multiply_and_add},
    {"HMNMX2", extreme},
});

}  // namespace

constexpr Family halves = table;

}  // namespace repro::interpreter
