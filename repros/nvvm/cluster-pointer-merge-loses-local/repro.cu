#ifdef WORKAROUND
#define OWN(buffer) static_cast<int*>(__cluster_map_shared_rank(buffer, __clusterRelativeBlockRank()))
#else
#define OWN(buffer) buffer
#endif

__device__ void meet() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) gather(int* out, int size) {
  __shared__ int inbox[32], staged[32];
  meet();
#ifdef BRANCHES
  int* target;
  if (size > 100) {
    target = static_cast<int*>(__cluster_map_shared_rank(inbox, blockIdx.x ^ 1));
    target[threadIdx.x] = size;
    meet();
  } else {
    target = OWN(staged);
    target[threadIdx.x] = 2;
    __syncthreads();
  }
  out[blockIdx.x * 32 + threadIdx.x] = target[threadIdx.x ^ 1];
  meet();
#else
  int* target = blockIdx.x == 0 ? static_cast<int*>(__cluster_map_shared_rank(inbox, 1)) : OWN(staged);
  target[threadIdx.x] = size;
  meet();
  if (blockIdx.x == 1) out[threadIdx.x] = inbox[threadIdx.x ^ 1] + staged[threadIdx.x ^ 1];
#endif
}
