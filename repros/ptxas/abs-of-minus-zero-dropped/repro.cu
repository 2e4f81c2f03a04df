extern "C" __global__ void size_of_least(const float* x, float* out) {
  out[threadIdx.x] = fabsf(fminf(fabsf(x[threadIdx.x]), -0.0f));
}

extern "C" __global__ void size_of_choice(const unsigned* flag, float* out) {
  out[threadIdx.x] = fabsf(flag[threadIdx.x] ? 3.0f : -0.0f);
}
