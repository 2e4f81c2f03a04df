#include "repro.hpp"

REPRO(positive) {
  const auto a = gpu.input<float>({2.0F, 2.0F});
  const auto b = gpu.input<float>({2.0F, 3.0F});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("mark_unequal", {.grid = 1, .block = 2}, a, b, out);
  EXPECT_HOLDS(out, {0x80000000, 0x3f800000});
}

REPRO(negative) {
  const auto flag = gpu.input<unsigned>({1, 0});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("mark_clear", {.grid = 1, .block = 2}, flag, out);
  EXPECT_HOLDS(out, {0x80000000, 0xbf800000});
}
