// Any file will do: nvcc includes CUDA's math declarations and then glibc's.
__global__ void empty() {}
