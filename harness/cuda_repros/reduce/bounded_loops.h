// Ends every thread that still loops REDUCE_NANOSECONDS after the program's first loop on the GPU.
#ifdef __CUDACC__
extern "C" __host__ __device__ int printf(const char*, ...);
static __device__ unsigned long long reduce_first_loop;
static __device__ unsigned reduce_overran;

static __host__ __device__ inline bool reduce_in_time() {
#ifdef __CUDA_ARCH__
  unsigned long long now, first = *(volatile unsigned long long*)&reduce_first_loop;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  if (first == 0) {
    *(volatile unsigned long long*)&reduce_first_loop = now;
  } else if (now > first + REDUCE_NANOSECONDS) {
    if (atomicExch(&reduce_overran, 1) == 0) printf("REDUCE_LOOP_OVERRAN\n");
    asm volatile("exit;");
  }
#endif
  return true;
}

#define REDUCE_IN_TIME (__builtin_is_constant_evaluated() || reduce_in_time())
#define REDUCE_for(...)    \
  for (__VA_ARGS__)        \
    if (!REDUCE_IN_TIME) { \
    } else
#define REDUCE_while(...) while (REDUCE_IN_TIME && (__VA_ARGS__))
#define REDUCE_goto      \
  if (!REDUCE_IN_TIME) { \
  } else                 \
    goto
#endif
