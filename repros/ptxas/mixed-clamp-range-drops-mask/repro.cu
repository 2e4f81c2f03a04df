extern "C" __global__ void clamp_and_mask(const unsigned* x, unsigned* out) {
  asm("{ .reg .b32 value;\n"
      "max.u32 value, 29, %1;\n"
      "min.s32 value, 1, value;\n"
      "and.b32 %0, value, 0x1ffff; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
