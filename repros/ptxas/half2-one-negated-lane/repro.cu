#include <cuda_fp16.h>

extern "C" __global__ void square_and_add(const __half* in, __half2* out) {
  const int t = threadIdx.x;
  const __half2 pair = __halves2half2(__hneg(in[t]), in[t + 1]);
  out[t] = __hfma2(pair, pair, reinterpret_cast<const __half2*>(in)[t + 1]);
}
