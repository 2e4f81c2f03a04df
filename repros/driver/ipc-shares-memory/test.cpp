#include "repro.hpp"

REPRO(ipc_shares_memory) {
  constexpr int not_supported = 801;
  const auto numbers = gpu.host_input<int>({7, -20, 0, 0});
  const auto status = gpu.try_call("share", numbers);
  if (status.code == not_supported) {
    gpu.skip("two processes cannot share this GPU's memory");
  }
  EXPECT_STATUS("calls", status, 0);
  EXPECT_HOLDS(numbers, {7, -20, 7, -20});
}
