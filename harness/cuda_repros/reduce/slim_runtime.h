// Stands in for cuda_runtime.h, whose mathematics and templates are most of a small compile's time.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include "crt/host_config.h"
#include "cuda_runtime_api.h"
#include "device_launch_parameters.h"
#include "vector_functions.h"
extern "C" __host__ __device__ unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0,
                                                                    struct CUstream_st* = 0);
// For the replay of a launch, which is only compiled, and for bounded_loops.h.
template <class T>
cudaError_t cudaMalloc(T**, size_t);
template <class T>
cudaError_t cudaMemcpyToSymbol(const T&, const void*, size_t);
template <class T>
cudaError_t cudaMemcpyFromSymbol(void*, const T&, size_t, size_t);
extern "C" __device__ __device_builtin__ int __iAtomicMax(int*, int);
static __device__ inline int atomicMax(int* at, int value) { return __iAtomicMax(at, value); }
extern "C" __device__ __device_builtin__ unsigned __uAtomicExch(unsigned*, unsigned);
static __device__ inline unsigned atomicExch(unsigned* at, unsigned value) {
  return __uAtomicExch(at, value);
}
