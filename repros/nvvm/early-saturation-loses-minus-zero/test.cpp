#include "repro.hpp"

REPRO(early_saturation_loses_minus_zero) {
  const auto x = gpu.input<float>({-1.0F, 0.5F});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("clamp_to_unit", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0x80000000, 0x3f000000});
}
