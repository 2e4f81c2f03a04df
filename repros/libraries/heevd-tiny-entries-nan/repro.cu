#include <cusolverDn.h>

#ifdef WORKAROUND
using Complex = cuDoubleComplex;
#define HEEVD(suffix) cusolverDnZheevd##suffix
#else
using Complex = cuComplex;
#define HEEVD(suffix) cusolverDnCheevd##suffix
#endif
using Real = decltype(Complex::x);

// `entries` has the real and imaginary parts of a Hermitian matrix, column by column.
extern "C" int decompose(int n, int upper, const float* entries, int* finite, int* info) {
  const auto side = upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const auto job = CUSOLVER_EIG_MODE_VECTOR;
  Real* numbers;  // The matrix, which becomes the eigenvectors, and then the eigenvalues.
  if (auto error = cudaMallocHost(&numbers, (2 * n * n + n) * sizeof(Real))) return error;
  for (int i = 0; i < 2 * n * n; i++) numbers[i] = entries[i];
  Real* on_device;
  if (auto error = cudaMalloc(&on_device, (2 * n * n + n) * sizeof(Real))) return error;
  cudaMemcpy(on_device, numbers, 2 * n * n * sizeof(Real), cudaMemcpyDefault);
  Complex *matrix = reinterpret_cast<Complex*>(on_device), *work;
  Real* values = on_device + 2 * n * n;

  cusolverDnHandle_t solver;
  int size;
  if (int error = cusolverDnCreate(&solver)) return error;
  if (int error = HEEVD(_bufferSize)(solver, job, side, n, matrix, n, values, &size)) return error;
  if (auto error = cudaMalloc(&work, size * sizeof(Complex))) return error;
  if (int error = HEEVD()(solver, job, side, n, matrix, n, values, work, size, info)) return error;

  cudaMemcpy(numbers, on_device, (2 * n * n + n) * sizeof(Real), cudaMemcpyDefault);
  *finite = 1;
  for (int i = 0; i < 2 * n * n + n; i++) *finite &= bool(isfinite(numbers[i]));
  cusolverDnDestroy(solver);
  cudaFree(work), cudaFree(on_device), cudaFreeHost(numbers);
  return cudaGetLastError();
}
