#include <thrust/random.h>

extern "C" int draw_extremes(int low, int high, int* smallest_and_largest) {
  thrust::minstd_rand engine(2024);
#ifdef WORKAROUND
  const int shift = low;
#else
  const int shift = 0;
#endif
  thrust::uniform_int_distribution<int> distribution(low - shift, high - shift);
  int smallest = INT_MAX, largest = INT_MIN;
  for (int i = 0; i < 1000; i++) {
    const int drawn = distribution(engine) + shift;
    smallest = min(smallest, drawn), largest = max(largest, drawn);
  }
  smallest_and_largest[0] = smallest, smallest_and_largest[1] = largest;
  return 0;
}

extern "C" int any_draw_is_odd(int draws, int* odd) {
  thrust::ranlux48 engine;
  *odd = 0;
  for (int i = 0; i < draws; i++) {
#ifdef WORKAROUND
    thrust::uniform_int_distribution<unsigned> half;
    const unsigned long long high = half(engine), drawn = high << 32 | half(engine);
#else
    const auto drawn = thrust::uniform_int_distribution<unsigned long long>()(engine);
#endif
    *odd |= drawn % 2;
  }
  return 0;
}
