#include <cuda_fp8.h>

struct Data {
  __half2 pair;
  unsigned short a, b, narrow, sum;
  __half same_bits;
};

extern "C" __global__ void convert(Data* all, unsigned short c) {
  Data& data = all[threadIdx.x];
  const __half2 pair = data.pair;
  const unsigned short sum = (unsigned)data.a * data.b + c;
  data.narrow = __nv_cvt_halfraw2_to_fp8x2(pair, __NV_SATFINITE, __NV_E4M3);
  data.sum = sum;
  data.same_bits = __ushort_as_half(sum);
}
