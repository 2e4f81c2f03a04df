#include "repro.hpp"

REPRO(odd_square_shifted_to_zero) {
  const auto x = gpu.input<unsigned>({0, 3});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("shift_square", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0x10000, 0x10000});
}
