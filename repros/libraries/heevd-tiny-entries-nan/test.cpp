#include "repro.hpp"

namespace {

void decompose(repro::Gpu& gpu, int upper) {
  constexpr float tiny = 1e-25F;  // A normal number, whose square underflows.
  const auto matrix = gpu.host_input<float>({1, 0, tiny, tiny, tiny, -tiny, 2, 0});
  const auto finite = gpu.host_output<int>(1);
  const auto info = gpu.output<int>(1);
  gpu.call("decompose", 2, upper, matrix, finite, info);
  EXPECT_HOLDS(finite, {1});
  EXPECT_HOLDS(info, {0});
}

}  // namespace

REPRO(lower) { decompose(gpu, 0); }

REPRO(upper) { decompose(gpu, 1); }
