#include <cuda/std/bit>

extern "C" __global__ void trailing_zeros(const unsigned* x, int* out) {
#ifdef WORKAROUND
  out[threadIdx.x] = __clz(__brev(x[threadIdx.x]));
#else
  out[threadIdx.x] = cuda::std::countr_zero(x[threadIdx.x]);
#endif
}
