__global__ void empty() {}

extern "C" cudaError_t launch(unsigned grid_x, unsigned grid_y, unsigned block_x,
                              unsigned block_z) {
  empty<<<dim3(grid_x, grid_y), dim3(block_x, 1, block_z)>>>();
  return cudaGetLastError();
}
