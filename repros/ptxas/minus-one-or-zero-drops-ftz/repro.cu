extern "C" __global__ void minus_one_if_equal(const float* x, const float* y, float* out) {
  asm("{ .reg .pred equal;\n"
      "setp.eq.ftz.f32 equal, %1, %2;\n"
      "selp.f32 %0, 0fbf800000, 0f00000000, equal; }"
      : "=f"(out[threadIdx.x]) : "f"(x[threadIdx.x]), "f"(y[threadIdx.x]));
}
