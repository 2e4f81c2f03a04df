extern "C" __global__ void combine(const unsigned* x, const unsigned* y, const unsigned* z, unsigned* out) {
  asm("{ .reg .pred a, b, c, ab, either, both, other, any, all;\n"
      "setp.ne.u32 a, %1, 0; setp.ne.u32 b, %2, 0; setp.ne.u32 c, %3, 0;\n"
      "and.pred ab, a, b;\n"
      "or.pred either, c, ab; and.pred both, c, ab;\n"
      "not.pred other, ab; or.pred any, both, other;\n"
      "and.pred all, either, any;\n"
      "selp.u32 %0, 7, 3, all; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]), "r"(y[threadIdx.x]), "r"(z[threadIdx.x]));
}
