#include "repro.hpp"

REPRO(countr_zero_always_width) {
  const auto x = gpu.input<unsigned>({5, 40, 0x80000000, 0});
  const auto out = gpu.output<int>(4);
  gpu.launch("trailing_zeros", {.block = 4}, x, out);
  EXPECT_HOLDS(out, {0, 3, 31, 32});
}
