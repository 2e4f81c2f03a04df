#ifdef FP8_HEADER
#include <cuda_fp8.h>
#else
#define ALLOW_UNUSED _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 177")

#ifdef WORKAROUND
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177
#else
ALLOW_UNUSED
#endif
extern "C" __global__ void idle() { int unused; }
#pragma nv_diagnostic pop
#endif
