__global__ void __launch_bounds__(96) triple(int* values) { values[threadIdx.x] *= 3; }

// Returned, a refusal of the runtime or of the code would be taken for a broken machine.
extern "C" cudaError_t round_trip(int* host_values, int* releases_apart, int* refusal,
                                  int* thread_limit) {
  int runtime = 0, *values = nullptr;
  cudaFuncAttributes attributes{};
  cudaRuntimeGetVersion(&runtime);
  *releases_apart = runtime - CUDART_VERSION;
  *refusal = cudaFuncGetAttributes(&attributes, triple);
  if (*refusal) return cudaSuccess;
  *thread_limit = attributes.maxThreadsPerBlock;
  if (auto error = cudaMalloc(&values, 2 * sizeof(int))) return error;
  cudaMemcpy(values, host_values, 2 * sizeof(int), cudaMemcpyHostToDevice);
  triple<<<1, 2>>>(values);
  cudaMemcpy(host_values, values, 2 * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(values);
  return cudaGetLastError();
}
