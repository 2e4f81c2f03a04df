extern "C" __global__ void clamp_to_unit(const float* x, float* out) {
  out[threadIdx.x] = fminf(fmaxf(x[threadIdx.x], -0.0f), 1.0f);
}
