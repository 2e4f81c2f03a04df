#include "repro.hpp"

REPRO(negation_moved_out_of_clamp) {
  const auto x = gpu.input<unsigned>({0x80000000, 0xfffffffb});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("clamp_negated", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 5});
}
