extern "C" __global__ void truncate_size(const unsigned short* x, unsigned short* out) {
  asm("{ .reg .b16 size;\n"
      "abs.ftz.f16 size, %1;\n"
      "cvt.rzi.u16.f16 %0, size; }"
      : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]));
}
