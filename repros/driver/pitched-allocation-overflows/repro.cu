extern "C" int allocate(size_t width, size_t rows, int* refused) {
#ifdef FEWER_ROWS
  rows = rows / 1024 + 1;  // The size then fits in 64 bits, and the driver alone still decides.
#endif
  void* plane = nullptr;
  size_t pitch;
  cudaPitchedPtr volume{};
  refused[0] = cudaMallocPitch(&plane, &pitch, width, rows) != cudaSuccess;
  refused[1] = cudaMalloc3D(&volume, {width, 1, rows}) != cudaSuccess;
  cudaFree(plane);
  return cudaFree(volume.ptr);
}
