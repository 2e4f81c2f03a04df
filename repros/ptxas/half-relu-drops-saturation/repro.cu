#include <cuda_fp16.h>

extern "C" __global__ void add_and_rectify(const __half* a, const __half* b, __half* out) {
  out[threadIdx.x] = __hmax_nan(__hadd_sat(a[threadIdx.x], b[threadIdx.x]), __ushort_as_half(0));
}
