// Stands in for clang's wrapper of the CUDA headers, which is nearly all of a small compile's time.
#define __CUDACC__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include "__clang_cuda_builtin_vars.h"
#include "cuda_runtime_api.h"
#include "vector_functions.h"
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void* = 0);
