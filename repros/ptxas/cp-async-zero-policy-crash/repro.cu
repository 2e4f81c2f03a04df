__global__ void stream_tiles(const int4* in, int4* out, int tiles, unsigned long long policy) {
#ifndef WORKAROUND
  policy = 0;
#endif
  __shared__ int4 stages[4 * 128];
  const unsigned base = __cvta_generic_to_shared(stages);
  for (int tile = 0; tile < tiles; ++tile) {
    asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;"
                 :
                 : "r"(base + tile % 4 * 2048 + threadIdx.x * 16), "l"(in + tile * 128 + threadIdx.x), "l"(policy)
                 : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    out[tile * 128 + threadIdx.x] = stages[tile % 4 * 128 + (threadIdx.x ^ 1)];
  }
}
