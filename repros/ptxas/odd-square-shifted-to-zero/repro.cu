extern "C" __global__ void shift_square(const unsigned* x, unsigned* out) {
  asm("{ .reg .b32 odd;\n"
      "shl.b32 odd, %1, 24; add.s32 odd, odd, 1;\n"
      "mul.lo.s32 odd, odd, odd;\n"
      "shl.b32 %0, odd, 16; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
