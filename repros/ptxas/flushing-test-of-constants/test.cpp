#include "repro.hpp"

REPRO(flushing_test_of_constants) {
  const auto x = gpu.input<unsigned>({0, 1});
  const auto out = gpu.output<unsigned>(2);
  gpu.launch("differs", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {3, 3});
}
