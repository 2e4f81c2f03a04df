#include "repro.hpp"

REPRO(half_relu_drops_saturation) {
  // 1 + 1 is clamped to 1, and 0.5 + 0 is not.
  const auto a = gpu.input<std::uint16_t>({0x3c00, 0x3800});
  const auto b = gpu.input<std::uint16_t>({0x3c00, 0});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("add_and_rectify", {.grid = 1, .block = 2}, a, b, out);
  EXPECT_HOLDS(out, {0x3c00, 0x3800});
}
