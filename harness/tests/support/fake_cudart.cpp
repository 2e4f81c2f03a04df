// Stands in for the CUDA runtime and driver under test_extraction.py's program, on the CPU.
// Its `gather` drops a sign, unless the program was linked with the symbol fake_is_right,
// or its device code was built with -Xptxas -O0.
// With the symbol fake_has_error, it reports an error.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace {

struct Extent {
  unsigned x, y, z;
};

struct Scale {
  int factor;
  const int* offsets;
};

struct State {
  std::map<const void*, std::string> kernels;
  std::map<char*, std::vector<char>, std::greater<>> memory;
  std::array<Extent, 2> shape{};
  int* bias = nullptr;
  bool unoptimised = false;
};

State& state() {
  static State one;
  return one;
}

template <class T>
T argument(void** given, int number) {
  return *static_cast<T*>(given[number]);
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-easily-swappable-parameters)
extern "C" {

[[gnu::weak]] int fake_is_right();
[[gnu::weak]] int fake_has_error();

int cudaLaunchKernel(const void* kernel, Extent grid, Extent block, void** given) {
  const std::string& name = state().kernels.at(kernel);
  const bool right = &fake_is_right != nullptr || state().unoptimised;
  int* out = argument<int*>(given, 0);
  for (unsigned at = 0; at < grid.x * block.x; ++at) {
    if (name.find("canary") != std::string::npos) {
      out[at] = 42;
    } else if (name.find("stamp") != std::string::npos) {
      out[at] = right ? 1 : 2;
    } else {
      const auto scale = argument<Scale>(given, 2);
      const short value = argument<const short*>(given, 1)[at];
      out[at] =
          ((right ? value : std::abs(value)) * scale.factor) + scale.offsets[at] + *state().bias;
    }
  }
  return 0;
}

int cuFuncGetParamInfo(const void* kernel, std::size_t number, std::size_t* /*offset*/,
                       std::size_t* size) {
  *size = number == 2 ? sizeof(Scale) : sizeof(void*);
  const bool gathers = state().kernels.at(kernel).find("gather") != std::string::npos;
  return number < (gathers ? 3U : 1U) ? 0 : 1;
}

int cuMemGetAddressRange_v2(char** start, std::size_t* size, char* pointer) {
  const auto found = state().memory.lower_bound(pointer);
  if (found == state().memory.end() || pointer >= found->first + found->second.size()) return 1;
  *start = found->first;
  *size = found->second.size();
  return 0;
}

int cudaMalloc(void** pointer, std::size_t size) {
  std::vector<char> memory(size);
  *pointer = memory.data();
  state().memory[static_cast<char*>(*pointer)] = std::move(memory);
  return 0;
}

int cudaMemcpy(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
  return 0;
}

int cudaMemcpyToSymbol(void* symbol, const void* from, std::size_t size) {
  return cudaMemcpy(symbol, from, size);
}

int cudaGetSymbolAddress(const void** address, const void* symbol) {
  *address = symbol;
  return 0;
}

int cudaGetFuncBySymbol(const void** function, const void* kernel) {
  return cudaGetSymbolAddress(function, kernel);
}

int __cudaPushCallConfiguration(Extent grid, Extent block) {
  state().shape = {grid, block};
  return 0;
}

int __cudaPopCallConfiguration(Extent* grid, Extent* block, std::size_t* shared, void** stream) {
  *grid = state().shape[0];
  *block = state().shape[1];
  *shared = 0;
  *stream = nullptr;
  return 0;
}

void __cudaRegisterFunction(void* /*module*/, const void* stub, const char* name) {
  state().kernels[stub] = name;
}

void __cudaRegisterVar(void* /*module*/, int* shadow, const char* name) {
  if (std::strstr(name, "bias") != nullptr) state().bias = shadow;
}

void* __cudaRegisterFatBinary(const char* const* wrapper) {
  std::size_t size = 0;
  std::memcpy(&size, wrapper[1] + sizeof size, sizeof size);
  state().unoptimised |= std::string(wrapper[1], size).find("-O0 ") != std::string::npos;
  return &state();
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaInitModule() {}
int cudaDeviceSynchronize() { return 0; }
int cudaGetLastError() { return &fake_has_error != nullptr ? 1 : 0; }
const char* cudaGetErrorString() { return "no error"; }
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-easily-swappable-parameters)
