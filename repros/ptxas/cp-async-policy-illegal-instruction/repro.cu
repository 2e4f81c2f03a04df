extern "C" __global__ void stream_tiles(const int4* in, int4* out, int tiles) {
  __shared__ int4 stages[4 * 32];
  const unsigned base = __cvta_generic_to_shared(stages);
  unsigned long long policy;
  asm volatile("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  for (int tile = 0; tile < tiles; ++tile) {
#ifdef WORKAROUND
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
#else
    asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;"
#endif
                 :
                 : "r"(base + tile % 4 * 512 + threadIdx.x * 16), "l"(in + tile * 32 + threadIdx.x), "l"(policy)
                 : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    out[tile * 32 + threadIdx.x] = stages[tile % 4 * 32 + (threadIdx.x ^ 1)];
  }
}
