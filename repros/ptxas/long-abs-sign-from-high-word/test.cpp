#include "repro.hpp"

REPRO(long_abs_sign_from_high_word) {
  const auto x = gpu.input<std::uint64_t>({0x8000000000000001, 5});
  const auto out = gpu.output<int>(2);
  gpu.launch("has_no_counterpart", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {3, 3});
}
