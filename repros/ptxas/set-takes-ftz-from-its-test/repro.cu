extern "C" __global__ void differ(const float* x, const float* y, unsigned* out) {
  asm("{ .reg .f32 same; .reg .pred other;\n"
      "set.eq.f32.f32 same, %1, %2;\n"
      "setp.eq.ftz.f32 other, 0f00000000, same;\n"
      "selp.u32 %0, 7, 3, other; }"
      : "=r"(out[threadIdx.x]) : "f"(x[threadIdx.x]), "f"(y[threadIdx.x]));
}
