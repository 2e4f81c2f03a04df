#include <vector>

#define NEED(call) if (cudaError_t error = (call)) return error

extern "C" cudaError_t copy_to(int peer, int* wrong_words) {
  constexpr size_t count = 1 << 18, bytes = count * sizeof(unsigned);
  std::vector<unsigned> sent(count), arrived(count);
  for (size_t i = 0; i < count; i++) sent[i] = 2654435761u * (i + 1);

  int direct = 0;
  void *here, *there;
  if (peer != 0) NEED(cudaDeviceCanAccessPeer(&direct, 0, peer));
  if (direct) NEED(cudaDeviceEnablePeerAccess(peer, 0));
  NEED(cudaSetDevice(peer));
  NEED(cudaMalloc(&there, bytes));
  NEED(cudaMemset(there, 0, bytes));
  NEED(cudaDeviceSynchronize());
  NEED(cudaSetDevice(0));
  NEED(cudaMalloc(&here, bytes));
  NEED(cudaMemcpy(here, sent.data(), bytes, cudaMemcpyHostToDevice));
  NEED(cudaMemcpyPeer(there, peer, here, 0, bytes));
  NEED(cudaDeviceSynchronize());

  // The peer reads its own memory, so the way back cannot undo a fault of the way there.
  NEED(cudaSetDevice(peer));
  NEED(cudaMemcpy(arrived.data(), there, bytes, cudaMemcpyDeviceToHost));
  *wrong_words = 0;
  for (size_t i = 0; i < count; i++) *wrong_words += arrived[i] != sent[i];
  return cudaSetDevice(0);
}
