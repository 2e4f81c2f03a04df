#include "repro.hpp"

REPRO(host_function_keeps_stream_order) {
  if (!gpu.limits().host_functions) gpu.skip("MPS refuses host functions before Volta");

  const auto digits = gpu.host_input<int>({9});
  gpu.call("append_on_both_sides", digits);
  EXPECT_HOLDS(digits, {9123});
}
