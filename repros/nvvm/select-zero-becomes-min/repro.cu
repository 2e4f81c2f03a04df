extern "C" __global__ void negative_part(const float* x, float* out) {
  out[threadIdx.x] = x[threadIdx.x] < 0.0f ? x[threadIdx.x] : 0.0f;
}
