#include "repro.hpp"

REPRO(negative_range) {
  const auto extremes = gpu.host_output<int>(2);
  gpu.call("draw_extremes", -5, -2, extremes);
  EXPECT_HOLDS(extremes, {-5, -2});
}

REPRO(never_odd) {
  const auto odd = gpu.host_output<int>(1);
  gpu.call("any_draw_is_odd", 1000, odd);
  EXPECT_HOLDS(odd, {1});
}
