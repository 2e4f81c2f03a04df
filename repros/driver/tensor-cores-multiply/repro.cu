#include <mma.h>

using namespace nvcuda::wmma;
constexpr int size = 16;

__global__ void multiply(const float* a, const float* b, float* product) {
  __shared__ __align__(32) __half left[size * size], right[size * size];
  for (int i = threadIdx.x; i < size * size; i += warpSize) left[i] = a[i], right[i] = b[i];
  __syncwarp();
  fragment<matrix_a, size, size, size, __half, row_major> rows;
  fragment<matrix_b, size, size, size, __half, row_major> columns;
  fragment<accumulator, size, size, size, float> sums;
  load_matrix_sync(rows, left, size);
  load_matrix_sync(columns, right, size);
  fill_fragment(sums, 0.5f);
  mma_sync(sums, rows, columns, sums);
  store_matrix_sync(product, sums, size, mem_row_major);
}

extern "C" cudaError_t multiply_and_add_half(const float* a, const float* b, float* product) {
  multiply<<<1, 32>>>(a, b, product);
  return cudaGetLastError();
}
