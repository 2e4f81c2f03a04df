extern "C" __global__ void add_clamped(const unsigned* x, const unsigned* y, unsigned* out) {
  const unsigned a = x[threadIdx.x], b = y[threadIdx.x];
#ifndef WORKAROUND
  asm("vadd.u32.u32.u32.sat %0, %1, %2;" : "=r"(out[threadIdx.x]) : "r"(a), "r"(b));
#else
  out[threadIdx.x] = a + min(b, ~a);
#endif
}
