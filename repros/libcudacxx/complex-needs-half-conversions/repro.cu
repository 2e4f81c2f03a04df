#include <cuda/std/complex>

__global__ void square(cuda::std::complex<float>* value) { *value *= *value; }
