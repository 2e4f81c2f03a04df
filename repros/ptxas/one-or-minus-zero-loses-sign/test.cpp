#include "repro.hpp"

REPRO(one_or_minus_zero_loses_sign) {
  const auto a = gpu.input<float>({2.0F, 2.0F});
  const auto b = gpu.input<float>({2.0F, 3.0F});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("mark_unequal", {.grid = 1, .block = 2}, a, b, out);
  EXPECT_HOLDS(out, {0x80000000, 0x3f800000});
}
