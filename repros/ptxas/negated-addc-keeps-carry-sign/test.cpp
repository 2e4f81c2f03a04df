#include "repro.hpp"

REPRO(negated_addc_keeps_carry_sign) {
  // Only the first sum carries: 100 - (9 + 20 + 1).
  const auto x = gpu.input<unsigned>({0xffffffff, 1, 9, 20, 2, 3, 100});
  const auto out = gpu.output<unsigned>(1);
  gpu.launch("subtract_sums", {.grid = 1, .block = 1}, x, out);
  EXPECT_HOLDS(out, {70});
}
