extern "C" __global__ void clamp_to_unit(const float* x, float* out) {
  out[threadIdx.x] = fmaxf(fminf(x[threadIdx.x], 1.0f), -0.0f);
}
