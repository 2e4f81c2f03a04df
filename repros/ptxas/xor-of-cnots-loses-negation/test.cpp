#include "repro.hpp"

REPRO(xor_of_cnots_loses_negation) {
  const auto x = gpu.input<unsigned>({0, 1});
  const auto y = gpu.input<unsigned>({1, 0});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("mix_flags", {.grid = 1, .block = 2}, x, y, out);
  EXPECT_HOLDS(out, {0xffffffff, 1});
}
