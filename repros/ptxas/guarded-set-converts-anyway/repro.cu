extern "C" __global__ void compare_if_wanted(const float* x, const unsigned* wanted, float* out) {
  float value = x[threadIdx.x];
  asm("{ .reg .pred take; setp.ne.u32 take, %1, 0;\n"
#ifndef WORKAROUND
      "@take set.eq.f32.f32 %0, %0, 0f40000000; }"
#else
      "@!take bra DONE; set.eq.f32.f32 %0, %0, 0f40000000; DONE: }"
#endif
      : "+f"(value) : "r"(wanted[threadIdx.x]));
  out[threadIdx.x] = value;
}
