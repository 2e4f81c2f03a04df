#include "repro.hpp"

REPRO(store_back_ignores_atomic) {
  const auto data = gpu.input<unsigned>({0, 0, 0, 0, 1, 2, 3, 4, 2, 99, 0, 0});
  gpu.launch("try_and_restore", {.grid = 1, .block = 1}, data);
  EXPECT_HOLDS(data, {0, 0, 0, 0, 1, 2, 3, 4, 2, 99, 0, 0});
}
