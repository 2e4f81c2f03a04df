#include "repro.hpp"

REPRO(product) {
  const auto x = gpu.input<std::uint64_t>({3, 0});
  const auto out = gpu.output<std::uint64_t>(2);
  gpu.launch("shift_out", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {0, 0});
}

REPRO(selection) {
  const auto flag = gpu.input<unsigned>({0, 1});
  const auto out = gpu.output<std::uint64_t>(2);
  gpu.launch("shift_choice_out", {.grid = 1, .block = 2}, flag, out);
  EXPECT_HOLDS(out, {0, 0});
}
