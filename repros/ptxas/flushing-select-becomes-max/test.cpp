#include "repro.hpp"

REPRO(flushing_select_becomes_max) {
  const auto x = gpu.input<unsigned>({1, 0x40000000});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("keep_positive", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0x40000000});
}
