extern "C" __global__ void shift_out(const unsigned long long* x, unsigned long long* out) {
  asm("{ .reg .b64 product;\n"
      "mul.lo.s64 product, %1, 0x10000;\n"
      "shl.b64 %0, product, 118; }"
      : "=l"(out[threadIdx.x]) : "l"(x[threadIdx.x]));
}

extern "C" __global__ void shift_choice_out(const unsigned* flag, unsigned long long* out) {
  asm("{ .reg .b64 chosen; .reg .pred first; setp.ne.u32 first, %1, 0;\n"
      "selp.b64 chosen, 0x7ffffffffffffffe, 0xffff0000, first;\n"
      "shl.b64 %0, chosen, 71; }"
      : "=l"(out[threadIdx.x]) : "r"(flag[threadIdx.x]));
}
