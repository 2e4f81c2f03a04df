// The premise of interpreting MUFU.RCP: it gives one of the two floats around the true reciprocal.
// Counts the normal floats with a normal reciprocal for which it does not. Run on a GPU only.
#include <initializer_list>

extern "C" {
__constant__ unsigned long long cases[384 * 3];
}

extern "C" __global__ void count_unfaithful(unsigned long long* count, unsigned long long) {
  for (unsigned bits = 0x800000 + blockIdx.x * blockDim.x + threadIdx.x; bits <= 0x7e800000;
       bits += gridDim.x * blockDim.x) {
    for (const float value : {__uint_as_float(bits), -__uint_as_float(bits)}) {
      float estimate;
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
      if (estimate != __frcp_rd(value) && estimate != __frcp_ru(value)) atomicAdd(count, 1ULL);
    }
  }
}
