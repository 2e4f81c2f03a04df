extern "C" __global__ void high_half(const unsigned short* x, unsigned short* out) {
  asm("{ .reg .b32 wide; .reg .b16 low;\n"
      "cvt.u32.u16 wide, %1;\n"
      "mov.b32 {low, %0}, wide; }"
      : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]));
}
