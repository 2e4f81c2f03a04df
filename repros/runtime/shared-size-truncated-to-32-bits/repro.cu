__global__ void report_size(unsigned* bytes) {
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(*bytes));
}

extern "C" int launch(size_t shared_bytes, unsigned* granted, int* refused) {
  report_size<<<1, 1, shared_bytes>>>(granted);
  *refused = cudaGetLastError() != cudaSuccess;
  return 0;
}
