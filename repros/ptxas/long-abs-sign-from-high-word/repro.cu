// Only the most negative number has no positive counterpart.
extern "C" __global__ void has_no_counterpart(const unsigned long long* x, int* out) {
  const unsigned long long value = x[threadIdx.x];
  const unsigned long long size = (long long)value < 0 ? -value : value;
  out[threadIdx.x] = (long long)size < 0 ? 7 : 3;
}
