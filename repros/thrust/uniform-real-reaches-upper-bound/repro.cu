#include <thrust/random.h>

#ifdef WORKAROUND
using Real = double;
#else
using Real = float;
#endif

extern "C" int first_draw_is_below_one(unsigned seed, int* below_one) {
  thrust::minstd_rand engine(seed);
  thrust::uniform_real_distribution<Real> unit_interval(0, 1);
  *below_one = unit_interval(engine) < 1;
  return 0;
}
