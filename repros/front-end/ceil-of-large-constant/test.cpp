#include "repro.hpp"

REPRO(ceil_of_large_constant) {
  const auto out = gpu.output<float>(1);
  gpu.launch("round_up", {.grid = 1, .block = 1}, out);
  EXPECT_HOLDS(out, {1e30F});
}
