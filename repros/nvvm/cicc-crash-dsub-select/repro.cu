template <int Copy>
__global__ void choose(const unsigned* keys, double x, unsigned count, double* out) {
  const unsigned least = 0;
  double chosen = 0.0, zero = 0.0;
  if (count >= least)
    chosen = keys[threadIdx.x] ? __dsub_rn(__dsub_rn(zero, x), __dsub_rn(zero, zero))
                               : __dsub_rn(__dsub_ru(zero, zero), __dsub_rn(zero, zero));
  out[Copy] = chosen;
}

// Whether one copy crashes depends on the addresses that the compiler's memory gets.
template <int Count> void launch_copies() {
  choose<Count><<<1, 1>>>(nullptr, 0, 0, nullptr);
  if constexpr (Count > 1) launch_copies<Count - 1>();
}
template void launch_copies<32>();
