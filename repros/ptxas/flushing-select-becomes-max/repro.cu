extern "C" __global__ void keep_positive(const float* x, float* out) {
  asm("{ .reg .pred small;\n"
      "setp.le.ftz.f32 small, %1, 0f00000000;\n"
      "selp.f32 %0, 0f00000000, %1, small; }"
      : "=f"(out[threadIdx.x]) : "f"(x[threadIdx.x]));
}
