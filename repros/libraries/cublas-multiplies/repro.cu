#include <cublas_v2.h>

// Of a 2 x 3 and a 3 x 2 matrix, column by column.
extern "C" cudaError_t multiply(const float* a, const float* b, float* product, int* statuses) {
  const float one = 1, zero = 0;
  cublasHandle_t handle;
  statuses[0] = cublasCreate(&handle);
  if (statuses[0] == CUBLAS_STATUS_ALLOC_FAILED) return cudaErrorMemoryAllocation;
  if (statuses[0] != CUBLAS_STATUS_SUCCESS) return cudaSuccess;
  statuses[1] =
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &one, a, 2, b, 3, &zero, product, 2);
  statuses[2] = cublasDestroy(handle);
  return cudaSuccess;
}
