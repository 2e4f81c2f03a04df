extern "C" __global__ void subtract_sums(const unsigned* x, unsigned* out) {
  asm("{ .reg .b32 low, sum;\n"
      "add.cc.u32 low, %1, %2; addc.u32 sum, %3, %4;\n"
      "neg.s32 sum, sum;\n"
      "add.cc.u32 low, %5, %6; addc.u32 %0, %7, sum; }"
      : "=r"(*out) : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(x[4]), "r"(x[5]), "r"(x[6]));
}
