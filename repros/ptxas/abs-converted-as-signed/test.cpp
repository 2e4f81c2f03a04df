#include "repro.hpp"

REPRO(abs_converted_as_signed) {
  const auto x = gpu.input<unsigned>({0x80000000, 0xfffffffb});
  const auto out = gpu.output<float>(2);
  gpu.launch("size_as_float", {.grid = 1, .block = 2}, x, out);
  EXPECT_HOLDS(out, {2147483648.0F, 5.0F});
}
