#include "repro.hpp"

REPRO(negated_abs_taken_as_positive) {
  const auto x = gpu.input<int>({7, 20});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("is_far_from_zero", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {3, 7});
}
