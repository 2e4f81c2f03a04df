extern "C" __global__ void size_as_float(const unsigned* x, float* out) {
  const unsigned value = x[threadIdx.x];
  const unsigned size = (int)value < 0 ? -value : value;
  out[threadIdx.x] = (float)size;
}
