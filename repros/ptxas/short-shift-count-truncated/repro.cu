extern "C" __global__ void shift_out(const unsigned short* x, unsigned short* out) {
#ifndef WORKAROUND
  asm("shl.b16 %0, %1, 0x10000;" : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]));
#else
  const unsigned count = 0x10000 + blockIdx.x;
  asm("shl.b16 %0, %1, %2;" : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]), "r"(count));
#endif
}
