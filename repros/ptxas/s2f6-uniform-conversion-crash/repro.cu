__global__ void quantize(unsigned short scale, const float* in, unsigned short* out) {
#ifdef WORKAROUND
  const float high = in[0], low = in[1];
  scale = out[1];
#else
  const float high = 1, low = 2;
#endif
  asm("cvt.rn.satfinite.scaled::n2::ue8m0.s2f6x2.f32 %0, %1, %2, %3;" : "=h"(*out) : "f"(high), "f"(low), "h"(scale));
}
