#include "repro.hpp"

REPRO(high_half_of_widened_short) {
  const auto x = gpu.input<std::uint16_t>({0x1234, 0});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("high_half", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0});
}
