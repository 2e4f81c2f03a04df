// CUDA 13's runtime lacks this function, which nearly every program built by CUDA 12 calls, and its
// successor fills another struct. It keeps no state, so the old runtime can answer beside the new.
#include <dlfcn.h>

#ifndef OLD_RUNTIME
#define OLD_RUNTIME "libcudart.so.12"
#endif

// NOLINTNEXTLINE(*-identifier-naming)
extern "C" [[gnu::weak]] int cudaGetDeviceProperties_v2(void* properties, int device) {
  constexpr int symbol_not_found = 302;  // cudaErrorSharedObjectSymbolNotFound
  void* runtime = dlopen(OLD_RUNTIME, RTLD_NOW);
  void* function = runtime != nullptr ? dlsym(runtime, "cudaGetDeviceProperties_v2") : nullptr;
  if (function == nullptr) return symbol_not_found;
  return reinterpret_cast<int (*)(void*, int)>(function)(properties, device);
}
