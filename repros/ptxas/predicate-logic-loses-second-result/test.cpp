#include "repro.hpp"

REPRO(predicate_logic_loses_second_result) {
  const auto x = gpu.input<unsigned>({0, 0});
  const auto y = gpu.input<unsigned>({1, 1});
  const auto z = gpu.input<unsigned>({1, 0});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("combine", {.grid = 1, .block = 2}, x, y, z, out);
  EXPECT_HOLDS(out, {7, 3});
}
