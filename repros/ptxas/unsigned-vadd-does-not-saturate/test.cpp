#include "repro.hpp"

REPRO(unsigned_vadd_does_not_saturate) {
  const auto x = gpu.input<unsigned>({0xfffff000, 1});
  const auto y = gpu.input<unsigned>({0xfffff800, 2});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("add_clamped", {.grid = 1, .block = 2}, x, y, out);
  EXPECT_HOLDS(out, {0xffffffff, 3});
}
