#include "repro.hpp"

REPRO(three_way_min_drops_xorsign) {
  // -2 and -1 give +1, which is less than 4.
  const auto a = gpu.input<unsigned>({0xc000});
  const auto b = gpu.input<unsigned>({0xbc00});
  const auto c = gpu.input<std::uint16_t>({0x4400});
  const auto out = gpu.output<std::uint16_t>(1);
  gpu.launch("least_of_three", {.grid = 1, .block = 1}, a, b, c, out);
  EXPECT_HOLDS(out, {0x3c00});
}
