// cuda_runtime.h without its mathematics, which is nearly half of a small program's compile time.
#undef __CUDA_RUNTIME_H__
#include <stdlib.h>

#include "builtin_types.h"

// The runtime's other headers call these.
extern "C" {
__host__ __device__ __device_builtin__ int min(int, int);
__host__ __device__ __device_builtin__ int max(int, int);
}
static inline __host__ __device__ unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }
static inline __host__ __device__ unsigned max(unsigned a, unsigned b) { return a < b ? b : a; }

#include "cuda_runtime.h"
