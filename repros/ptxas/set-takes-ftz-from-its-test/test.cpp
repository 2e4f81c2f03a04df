#include "repro.hpp"

REPRO(set_takes_ftz_from_its_test) {
  const auto x = gpu.input<unsigned>({1, 0});
  const auto y = gpu.input<unsigned>({0, 0});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("differ", {.grid = 1, .block = 2}, x, y, out);
  EXPECT_HOLDS(out, {7, 3});
}
