__global__ void increment(int* value) { ++*value; }

extern "C" cudaError_t allocate_too_much(int* errors, int* value) {
  void* memory = nullptr;
  errors[0] = cudaMalloc(&memory, size_t{1} << 46);
  errors[1] = cudaPeekAtLastError();
  errors[2] = cudaGetLastError();
  errors[3] = cudaGetLastError();
  errors[4] = cudaMalloc(&memory, 256);
  cudaGetLastError();  // Returned, a second error 2 would be taken for a full GPU.
  increment<<<1, 1>>>(value);
  cudaFree(memory);
  return cudaGetLastError();
}
