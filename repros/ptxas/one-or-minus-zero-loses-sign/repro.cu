extern "C" __global__ void mark_unequal(const float* a, const float* b, float* out) {
  out[threadIdx.x] = a[threadIdx.x] == b[threadIdx.x] ? -0.0f : 1.0f;
}

extern "C" __global__ void mark_clear(const unsigned* flag, float* out) {
  out[threadIdx.x] = flag[threadIdx.x] ? -0.0f : -1.0f;
}
