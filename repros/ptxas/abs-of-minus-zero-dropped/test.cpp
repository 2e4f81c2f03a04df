#include "repro.hpp"

REPRO(abs_of_minus_zero_dropped) {
  const auto x = gpu.input<float>({4.0F, -2.0F});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("size_of_least", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0});
}
