#include "repro.hpp"

REPRO(event_reports_pending_work) {
  if (!gpu.limits().host_functions) gpu.skip("MPS refuses host functions before Volta");

  const auto unrecorded = gpu.host_output<int>(3);
  const auto held = gpu.host_output<int>(3);
  const auto released = gpu.host_output<int>(3);
  gpu.call("query_held_stream", unrecorded, held, released);
  EXPECT_HOLDS(unrecorded, {0, 0, 400});
  EXPECT_HOLDS(held, {600, 600, 600});
  EXPECT_HOLDS(released, {0, 0, 0});
}
