#include "repro.hpp"

REPRO(long_shift_past_width_dropped) {
  const auto x = gpu.input<std::uint64_t>({3, 0});
  const auto out = gpu.output<std::uint64_t>(2);
  gpu.launch("shift_out", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0});
}
