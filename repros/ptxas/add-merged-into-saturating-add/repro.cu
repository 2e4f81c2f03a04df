extern "C" __global__ void add_twice(const unsigned* x, unsigned* out) {
  asm("{ .reg .s32 sum;\n"
      "add.s32 sum, %1, 1;\n"
      "add.sat.s32 %0, sum, 1; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]));
}
