#include "repro.hpp"

REPRO(add_merged_into_saturating_add) {
  const auto x = gpu.input<unsigned>({0x7fffffff, 5});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("add_twice", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0x80000001, 7});
}
