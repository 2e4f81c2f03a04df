#include "repro.hpp"

REPRO(tensor_cores_multiply) {
  // Small integers, so that every product and sum is exact in any order.
  constexpr std::size_t size = 16;
  std::vector<float> a;
  std::vector<float> b;
  for (std::size_t at = 0; at < size * size; ++at) {
    a.push_back(static_cast<float>(at % 23) - 11);
    b.push_back(static_cast<float>(at % 29) - 9);
  }
  std::vector<float> want(size * size, 0.5F);
  for (std::size_t at = 0; at < size * size; ++at) {
    for (std::size_t k = 0; k < size; ++k) {
      want[at] += a[(at / size * size) + k] * b[(k * size) + (at % size)];
    }
  }
  const auto product = gpu.output<float>(size * size);
  gpu.call("multiply_and_add_half", gpu.input<float>(a), gpu.input<float>(b), product);
  EXPECT_HOLDS(product, want);
}
