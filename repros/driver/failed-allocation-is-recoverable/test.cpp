#include "repro.hpp"

REPRO(failed_allocation_is_recoverable) {
  const auto errors = gpu.host_output<int>(5);
  const auto value = gpu.input<int>({41});
  gpu.call("allocate_too_much", errors, value);
  EXPECT_HOLDS(errors, {2, 2, 2, 0, 0});
  EXPECT_HOLDS(value, {42});
}
