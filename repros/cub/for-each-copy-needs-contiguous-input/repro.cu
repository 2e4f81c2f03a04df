#include <cub/device/device_for.cuh>
#include <thrust/iterator/counting_iterator.h>

struct Number {
  int* out;
  __device__ void operator()(int index) const { out[index] = index; }
};

cudaError_t number(int* out, int count) {
#ifdef WORKAROUND
  return cub::DeviceFor::ForEachN(thrust::counting_iterator<int>(0), count, Number{out});
#else
  return cub::DeviceFor::ForEachCopyN(thrust::counting_iterator<int>(0), count, Number{out});
#endif
}
