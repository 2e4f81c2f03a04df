extern "C" __global__ void is_far_from_zero(const int* x, unsigned* out) {
  asm("{ .reg .s32 size; .reg .pred far;\n"
      "abs.s32 size, %1; neg.s32 size, size;\n"
      "setp.ge.s32 far, -8, size;\n"
      "selp.u32 %0, 7, 3, far; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
