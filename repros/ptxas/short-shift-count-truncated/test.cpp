#include "repro.hpp"

REPRO(short_shift_count_truncated) {
  const auto x = gpu.input<std::uint16_t>({14, 0});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("shift_out", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0});
}
