extern "C" __global__ void shift_out(const unsigned short* x, unsigned short* out) {
#ifndef WORKAROUND
  asm("shl.b16 %0, %1, 0x10000;" : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]));
#else
  asm("shl.b16 %0, %1, 16;" : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]));
#endif
}
