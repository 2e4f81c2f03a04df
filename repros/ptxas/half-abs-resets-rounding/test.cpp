#include "repro.hpp"

REPRO(half_abs_resets_rounding) {
  // 2.75 and -2.25.
  const auto x = gpu.input<std::uint16_t>({0x4180, 0xc080});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("truncate_size", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {2, 2});
}
