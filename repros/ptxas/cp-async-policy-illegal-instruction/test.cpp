#include "repro.hpp"

REPRO(cp_async_policy_illegal_instruction) {
  const auto in = gpu.input<int>({1, 2, 3, 4, 5, 6, 7, 8});
  const auto out = gpu.output<int>(8);
  gpu.launch("stream_tiles", {.grid = 1, .block = 2}, in, out, 1);
  EXPECT_HOLDS(out, {5, 6, 7, 8, 1, 2, 3, 4});
}
