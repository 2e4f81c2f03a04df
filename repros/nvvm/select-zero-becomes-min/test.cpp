#include "repro.hpp"

REPRO(select_zero_becomes_min) {
  const auto x = gpu.input<float>({-0.0F, -2.0F, 3.0F});
  const auto out = gpu.output<float>(3);
  gpu.launch("negative_part", {.block = 3}, x, out);
  EXPECT_HOLDS(out, {0.0F, -2.0F, 0.0F});
}
