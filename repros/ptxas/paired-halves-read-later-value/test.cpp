#include "repro.hpp"

REPRO(paired_halves_read_later_value) {
  // 1 + 2 and 4 + 8.
  const auto x = gpu.input<std::uint16_t>({0x3c00, 0x4000, 0x4400, 0x4800});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("add_two_pairs", {.grid = 1, .block = 1}, x, out);
  EXPECT_HOLDS(out, {0x4200, 0x4a00});
}
