extern "C" __global__ void mix_flags(const unsigned* x, const unsigned* y, unsigned* out) {
  asm("{ .reg .b32 first, second;\n"
      "cnot.b32 first, %1; cnot.b32 second, %2;\n"
      "neg.s32 first, first;\n"
      "xor.b32 %0, second, first; }"
      : "=r"(out[threadIdx.x]) : "r"(x[threadIdx.x]), "r"(y[threadIdx.x]));
}
