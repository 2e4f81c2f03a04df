// The headers that nvcc includes by itself are enough.
__global__ void nothing() {}
