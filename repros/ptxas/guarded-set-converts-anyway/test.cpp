#include "repro.hpp"

REPRO(guarded_set_converts_anyway) {
  const auto x = gpu.input<float>({2.0F, 2.0F});
  const auto wanted = gpu.input<unsigned>({0, 1});
  const auto out = gpu.output<float>(2);
  gpu.launch("compare_if_wanted", {.grid = 1, .block = 2}, x, wanted, out);
  EXPECT_HOLDS(out, {2.0F, 1.0F});
}
