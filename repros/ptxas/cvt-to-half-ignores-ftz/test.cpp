#include "repro.hpp"

REPRO(cvt_to_half_ignores_ftz) {
  const auto x = gpu.input<unsigned>({1, 0x3f800000});
  const auto out = gpu.output<std::uint16_t>(2);
  gpu.launch("round_up", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0x3c00});
}
