#include "repro.hpp"

REPRO(half2_one_negated_lane) {
  // As halves: (-2)^2 + 1 = 5, and 3^2 + 1 = 10.
  const auto in = gpu.input<std::uint16_t>({0x4000, 0x4200, 0x3c00, 0x3c00});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("square_and_add", {}, in, out);
  EXPECT_HOLDS(out, {0x4500, 0x4900});
}
