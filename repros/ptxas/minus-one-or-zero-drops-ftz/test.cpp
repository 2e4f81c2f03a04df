#include "repro.hpp"

REPRO(minus_one_or_zero_drops_ftz) {
  const auto x = gpu.input<unsigned>({0, 0});
  const auto y = gpu.input<unsigned>({1, 0x3f800000});
  const auto out = gpu.output<float>(2);
  gpu.launch("minus_one_if_equal", {.grid = 1, .block = 2}, x, y, out);
  EXPECT_HOLDS(out, {-1.0F, 0.0F});
}
