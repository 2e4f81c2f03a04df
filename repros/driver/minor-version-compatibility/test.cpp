#include "repro.hpp"

REPRO(minor_version_compatibility) {
  const auto values = gpu.host_input<int>({7, -20});
  const auto releases_apart = gpu.host_output<int>(1);
  const auto refusal = gpu.host_output<int>(1);
  const auto thread_limit = gpu.host_output<int>(1);
  gpu.call("round_trip", values, releases_apart, refusal, thread_limit);
  EXPECT_HOLDS(refusal, {0});
  EXPECT_HOLDS(values, {21, -60});
  EXPECT_HOLDS(releases_apart, {0});
  EXPECT_HOLDS(thread_limit, {96});
}
