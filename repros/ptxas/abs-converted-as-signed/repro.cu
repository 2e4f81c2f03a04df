extern "C" __global__ void size_as_float(const unsigned* x, float* out) {
  asm("{ .reg .b32 size;\n"
      "abs.s32 size, %1;\n"
      "cvt.rn.f32.u32 %0, size; }"
      : "=f"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
