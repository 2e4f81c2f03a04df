#include "repro.hpp"

REPRO(minimum) {
  const auto x = gpu.input<float>({4.0F, -2.0F});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("size_of_least", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0});
}

REPRO(selection) {
  const auto flag = gpu.input<unsigned>({0, 1});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("size_of_choice", {.grid = 1, .block = 2}, flag, out);
  EXPECT_HOLDS(out, {0, 0x40400000});
}
