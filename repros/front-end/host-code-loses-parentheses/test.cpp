#include "repro.hpp"

REPRO(co_await) {
  const auto out = gpu.host_output<int>(1);
  gpu.call("await_sum", 10, 1, out);
  EXPECT_HOLDS(out, {22});
}

REPRO(function_address) {
  const auto out = gpu.host_output<int>(1);
  gpu.call("call_fallback", out);
  EXPECT_HOLDS(out, {0});
}

REPRO(member_address) {
  const auto out = gpu.host_output<int>(1);
  gpu.call("take_address", out);
  EXPECT_HOLDS(out, {1});
}

REPRO(decltype_auto) {
  const auto out = gpu.host_output<int>(1);
  gpu.call("pass_limit", out);
  EXPECT_HOLDS(out, {1});
}
