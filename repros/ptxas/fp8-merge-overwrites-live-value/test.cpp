#include "repro.hpp"

REPRO(fp8_merge_overwrites_live_value) {
  // The pair is 1 and 2, and the sum is 2 * 3 + 1.
  const auto data = gpu.input<std::uint16_t>({0x3c00, 0x4000, 2, 3, 0, 0, 0, 0});
  gpu.launch("convert", {.grid = 1, .block = 1}, data, std::uint16_t{1});
  EXPECT_HOLDS(data, {0x3c00, 0x4000, 2, 3, 0x4038, 7, 7, 0});
}
