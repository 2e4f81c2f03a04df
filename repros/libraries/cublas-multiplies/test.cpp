#include "repro.hpp"

REPRO(cublas_multiplies) {
  const auto a = gpu.input<float>({1, 4, 2, 5, 3, 6});
  const auto b = gpu.input<float>({7, 9, 11, 8, 10, 12});
  const auto product = gpu.output<float>(4);
  const auto statuses = gpu.host_output<int>(3);
  gpu.call("multiply", a, b, product, statuses);
  EXPECT_HOLDS(statuses, {0, 0, 0});
  EXPECT_HOLDS(product, {58, 139, 64, 154});
}
