extern "C" __global__ void double_if_zero(const unsigned short* x, const unsigned* y, unsigned short* out) {
  asm("{ .reg .b32 count;\n"
      "cnot.b32 count, %2;\n"
      "shl.b16 %0, %1, count; }"
      : "=h"(out[threadIdx.x]) : "h"(x[threadIdx.x]), "r"(y[threadIdx.x]));
}
