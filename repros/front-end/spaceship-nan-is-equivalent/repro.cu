#include <compare>

__device__ std::partial_ordering order(float a, float b) {
#ifdef WORKAROUND
  if (a < b) return std::partial_ordering::less;
  if (a > b) return std::partial_ordering::greater;
  if (a == b) return std::partial_ordering::equivalent;
  return std::partial_ordering::unordered;
#else
  return a <=> b;
#endif
}

extern "C" __global__ void at_least(const float* values, float limit, int* out) {
  out[threadIdx.x] = order(values[threadIdx.x], limit) >= 0;
}
