extern "C" __global__ void round_up(const float* x, unsigned short* out) {
  float value = x[threadIdx.x];
#ifdef WORKAROUND
  asm("add.rn.ftz.f32 %0, %0, 0f00000000;" : "+f"(value));
#endif
  asm("cvt.rp.ftz.f16.f32 %0, %1;" : "=h"(out[threadIdx.x]) : "f"(value));
}
