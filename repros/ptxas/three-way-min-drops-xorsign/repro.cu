extern "C" __global__ void least_of_three(const unsigned* a, const unsigned* b, const unsigned short* c, unsigned short* out) {
  asm("{ .reg .b32 nearer; .reg .b16 low, high;\n"
      "min.xorsign.abs.f16x2 nearer, %1, %2;\n"
      "mov.b32 {low, high}, nearer;\n"
      "min.f16 %0, %3, low; }"
      : "=h"(out[threadIdx.x]) : "r"(a[threadIdx.x]), "r"(b[threadIdx.x]), "h"(c[threadIdx.x]));
}
