#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#ifdef WORKAROUND
using Reduce = cub::WarpReduce<float, 1>;
#else
using Reduce = cub::BlockReduce<float, 1>;
#endif

__global__ void total(float* value) {
  __shared__ Reduce::TempStorage storage;
  *value = Reduce(storage).Sum(*value);
}
