// Earlier steps wait longer, so that a missing dependency changes the order of the digits.
__global__ void append(int* digits, int digit) {
  for (const long long start = clock64(); clock64() - start < (3 - digit) * 1000000;) {
  }
  *digits = *digits * 10 + digit;
}

extern "C" cudaError_t append_in_three_streams(int* digits) {
  cudaStream_t stream;
  if (auto error = cudaStreamCreate(&stream)) return error;
  // Its first use makes this stream, which would outlast the kernels and hide a lost dependency.
  cudaStreamSynchronize(cudaStreamPerThread);
  append<<<1, 1, 0, stream>>>(digits, 1);
  append<<<1, 1, 0, cudaStreamLegacy>>>(digits, 2);
  append<<<1, 1, 0, cudaStreamPerThread>>>(digits, 3);
  cudaStreamDestroy(stream);
  return cudaGetLastError();
}
