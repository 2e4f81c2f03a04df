#include <cub/device/device_adjacent_difference.cuh>
#include <cuda/buffer>

cudaError_t steps(void* scratch, size_t& bytes, cuda::device_buffer<int>& in, int* out) {
#ifdef WORKAROUND
  const auto first = in.data();
#else
  const auto first = in.begin();
#endif
  return cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, bytes, first, out, in.size(), cuda::std::minus<>{});
}
