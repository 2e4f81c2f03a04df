extern "C" __global__ void differs(const unsigned* x, unsigned* out) {
  asm("{ .reg .f32 tiny; .reg .pred first, other;\n"
      "setp.ne.u32 first, %1, 0;\n"
      "selp.f32 tiny, 0f00000000, 0f00400000, first;\n"
      "setp.neu.ftz.f32 other, tiny, 0f007fffff;\n"  // all three are flushed to 0
      "selp.u32 %0, 7, 3, other; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
