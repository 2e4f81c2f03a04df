extern "C" __global__ void clamp_negated(const unsigned* x, unsigned* out) {
  asm("{ .reg .s32 negated;\n"
      "neg.s32 negated, %1;\n"
      "cvt.sat.u32.s32 %0, negated; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
