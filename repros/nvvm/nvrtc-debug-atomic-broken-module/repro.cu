#include <cuda/atomic>

extern "C" __global__ void take_ticket(int* next, int* ticket) { *ticket = cuda::atomic_ref<int>(*next).fetch_add(1); }
