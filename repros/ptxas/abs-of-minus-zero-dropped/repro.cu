extern "C" __global__ void size_of_least(const float* x, float* out) {
  out[threadIdx.x] = fabsf(fminf(fabsf(x[threadIdx.x]), -0.0f));
}
