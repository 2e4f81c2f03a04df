extern "C" __global__ void round_up(float* out) {
#ifndef WORKAROUND
  *out = ceil(1e30f);
#else
  volatile float large = 1e30f;
  *out = ceil(large);
#endif
}
