#include "repro.hpp"

REPRO(mixed_clamp_range_drops_mask) {
  const auto x = gpu.input<unsigned>({0x80000004, 50});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("clamp_and_mask", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {4, 1});
}
