extern "C" __global__ void shift_out(const unsigned long long* x, unsigned long long* out) {
  asm("{ .reg .b64 product;\n"
      "mul.lo.s64 product, %1, 0x10000;\n"
      "shl.b64 %0, product, 118; }"
      : "=l"(out[threadIdx.x]) : "l"(x[threadIdx.x]));
}
