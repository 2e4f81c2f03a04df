__global__ void __launch_bounds__(128) fence(int* done) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
  *done = 1;
}

void launch(int* done) { fence<<<1, 128>>>(done); }
