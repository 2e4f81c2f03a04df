#include "repro.hpp"

namespace {

constexpr std::size_t order = 64;  // Two tiles each way, so that the barriers matter.

// Small whole numbers, so that every sum is exact in any order.
std::vector<float> matrix(std::size_t period) {
  std::vector<float> elements(order * order);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    elements[i] = static_cast<float>(i % period);
  }
  return elements;
}

void check_product(repro::Gpu& gpu, const char* entry_point) {
  const auto a = matrix(7);
  const auto b = matrix(11);
  std::vector<float> want(order * order);
  for (std::size_t i = 0; i < want.size(); ++i) {
    for (std::size_t k = 0; k < order; ++k) {
      want[i] += a[(i / order * order) + k] * b[(k * order) + (i % order)];
    }
  }
  const auto product = gpu.output<float>(want.size());
  gpu.call(entry_point, gpu.input<float>(a), gpu.input<float>(b), product, int{order});
  EXPECT_HOLDS(product, want);
}

}  // namespace

REPRO(plain) {
  const auto warp_sizes = gpu.host_output<int>(2);
  gpu.call("query_device", warp_sizes);
  EXPECT_HOLDS(warp_sizes, {32, 32});
  check_product(gpu, "multiply");
}

REPRO(device_launch) {
  if (!gpu.limits().device_launch) gpu.skip("MPS refuses launches from the device");
  check_product(gpu, "multiply_from_device");
}

REPRO(cuda_gdb) {
  const auto session = gpu.under_debugger(
      "plain", {"tbreak repro.cu:8", "tbreak repro.cu:14", "run", "continue", "continue"});
  const std::string first = "breakpoint 1, [^\n]*repro\\.cu:8\n";
  const std::string second = "breakpoint 2, [^\n]*repro\\.cu:14\n";
  EXPECT_MATCH("first breakpoint", session, first);
  EXPECT_MATCH("second breakpoint", session, first + ".*" + second);
  EXPECT_MATCH("exit", session, "exited normally");
}
