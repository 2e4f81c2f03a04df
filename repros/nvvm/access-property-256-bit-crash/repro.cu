#include <cuda/annotated_ptr>

#ifdef WORKAROUND
struct alignas(16) Row {
#else
struct alignas(32) Row {
#endif
  float values[8];
};

__global__ void copy_rows(const Row* in, Row* out) {
  const Row* kept = cuda::associate_access_property(in, cuda::access_property::persisting{});
  out[threadIdx.x] = kept[threadIdx.x];
}
