// Linked into a program with --wrap, it saves each launch's arguments and memory in REDUCE_CAPTURE.
// REDUCE_PLANT="LAUNCH BUFFER OFFSET BYTE..." overwrites bytes after a launch instead.
// With REDUCE_KERNEL, a mangled name, only that kernel counts, in all the processes of a test.
// It includes no CUDA header, so that one text suits every toolkit.
#include <cxxabi.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

struct Extent {  // NOLINT(misc-use-internal-linkage): the runtime's dim3
  unsigned x, y, z;
};

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-easily-swappable-parameters)
extern "C" {
int cudaDeviceSynchronize();
int cudaGetLastError();
int cudaMemcpy(void*, const void*, std::size_t, int);
int cudaGetFuncBySymbol(void**, const void*);
int cudaGetSymbolAddress(void**, const void*);
int __real_cudaLaunchKernel(const void*, Extent, Extent, void**, std::size_t, void*);
void __real___cudaRegisterFunction(void**, const char*, char*, const char*, int, void*, void*,
                                   void*, void*, int*);
void __real___cudaRegisterVar(void**, char*, char*, const char*, int, std::size_t, int, int);
}

namespace {

constexpr std::size_t most_launches = 256;
constexpr std::size_t most_bytes = 64 << 20;
constexpr int any_direction = 4;  // cudaMemcpyDefault

using Bytes = std::vector<char>;

struct Buffer {
  std::string symbol;  // Empty for memory that an argument points to.
  char* address;
  std::size_t size;
};

struct Registry {
  std::map<const void*, std::string> kernels;
  std::vector<Buffer> variables;  // With their addresses on the host.
};

// Registration happens before this file's globals would be constructed.
Registry& registry() {
  static Registry registered;
  return registered;
}

std::string demangled(const char* name) {
  char* plain = std::strstr(name, "_Z") == name
                    ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr)
                    : nullptr;
  std::string result = plain != nullptr ? plain : name;
  std::free(plain);  // NOLINT(*-no-malloc,*-owning-memory)
  return result;
}

template <class... Parameters>
bool ask_driver(const char* function, Parameters... arguments) {
  void* entry = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), function);
  return entry != nullptr && reinterpret_cast<int (*)(Parameters...)>(entry)(arguments...) == 0;
}

std::vector<Bytes> copy_arguments(const void* kernel, void** given) {
  std::vector<Bytes> arguments;
  void* function = nullptr;
  cudaGetFuncBySymbol(&function, kernel);
  std::size_t offset = 0;
  std::size_t size = 0;
  while (ask_driver("cuFuncGetParamInfo", function, arguments.size(), &offset, &size)) {
    const char* start = static_cast<char*>(given[arguments.size()]);
    arguments.emplace_back(start, start + size);
  }
  return arguments;
}

std::vector<Buffer> buffers_in_reach(const std::vector<Bytes>& arguments) {
  std::vector<Buffer> buffers;
  std::map<char*, bool> seen;
  for (const Bytes& argument : arguments) {
    for (std::size_t at = 0; at + sizeof(char*) <= argument.size(); at += sizeof(char*)) {
      std::uint64_t pointer = 0;
      std::memcpy(&pointer, &argument[at], sizeof pointer);
      Buffer found{"", nullptr, 0};
      if (ask_driver("cuMemGetAddressRange_v2", &found.address, &found.size, pointer) &&
          seen.emplace(found.address, true).second) {
        buffers.push_back(found);
      }
    }
  }
  for (const Buffer& variable : registry().variables) {
    void* address = nullptr;
    if (cudaGetSymbolAddress(&address, variable.address) == 0) {
      buffers.push_back({variable.symbol, static_cast<char*>(address), variable.size});
    } else {
      cudaGetLastError();  // The program must not find it.
    }
  }
  return buffers;
}

void save_memory(const std::vector<Buffer>& buffers, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  for (const Buffer& buffer : buffers) {
    Bytes content(buffer.size);
    cudaMemcpy(content.data(), buffer.address, buffer.size, any_direction);
    file.write(content.data(), static_cast<std::streamsize>(buffer.size));
  }
}

std::ostream& operator<<(std::ostream& out, Extent extent) {
  return out << '[' << extent.x << ',' << extent.y << ',' << extent.z << ']';
}

void describe(std::ostream& out, const std::vector<Bytes>& arguments,
              const std::vector<Buffer>& buffers) {
  out << R"("arguments":[)";
  for (const Bytes& argument : arguments) {
    out << (&argument == arguments.data() ? "[" : ",[");
    for (const char& byte : argument) {
      out << (&byte == argument.data() ? "" : ",") << +static_cast<unsigned char>(byte);
    }
    out << ']';
  }
  out << R"(],"buffers":[)";
  for (const Buffer& buffer : buffers) {
    out << (&buffer == buffers.data() ? "" : ",") << R"({"symbol":")" << buffer.symbol
        << R"(","address":)" << reinterpret_cast<std::uintptr_t>(buffer.address) << R"(,"size":)"
        << buffer.size << '}';
  }
  out << ']';
}

void plant(std::istream& order, const std::vector<Buffer>& buffers) {
  std::size_t buffer = 0;
  std::size_t offset = 0;
  order >> buffer >> offset;
  for (unsigned byte = 0; order >> byte; ++offset) {
    cudaMemcpy(buffers.at(buffer).address + offset, &byte, 1, any_direction);
  }
  cudaDeviceSynchronize();
}

// `most_launches` for one that does not count.
std::size_t next_number(const void* kernel) {
  static std::size_t launches = 0;
  const char* wanted = std::getenv("REDUCE_KERNEL");
  const char* folder = std::getenv("REDUCE_CAPTURE");
  if (wanted == nullptr || folder == nullptr) return launches++;
  static const std::string name = demangled(wanted);
  const auto known = registry().kernels.find(kernel);
  if (known == registry().kernels.end() || known->second != name) return most_launches;
  std::ofstream tally(std::string(folder) + "/tally", std::ios::app);
  tally << '|' << std::flush;
  return static_cast<std::size_t>(tally.tellp()) - 1;
}

}  // namespace

extern "C" void __wrap___cudaRegisterFunction(void** module, const char* stub, char* function,
                                              const char* name, int limit, void* thread,
                                              void* block, void* block_size, void* grid_size,
                                              int* warp_size) {
  registry().kernels[stub] = demangled(name);
  __real___cudaRegisterFunction(module, stub, function, name, limit, thread, block, block_size,
                                grid_size, warp_size);
}

extern "C" void __wrap___cudaRegisterVar(void** module, char* shadow, char* variable,
                                         const char* name, int external, std::size_t size,
                                         int constant, int global) {
  const bool bounds_loops = std::strstr(name, "reduce_first_loop") != nullptr ||
                            std::strstr(name, "reduce_overran") != nullptr;
  if (!bounds_loops) registry().variables.push_back({demangled(name), shadow, size});
  __real___cudaRegisterVar(module, shadow, variable, name, external, size, constant, global);
}

extern "C" int __wrap_cudaLaunchKernel(const void* kernel, Extent grid, Extent block, void** given,
                                       std::size_t shared, void* stream) {
  static std::size_t saved = 0;
  const std::size_t number = next_number(kernel);
  const auto launch = [&] {
    return __real_cudaLaunchKernel(kernel, grid, block, given, shared, stream);
  };
  if (number >= most_launches || cudaDeviceSynchronize() != 0) return launch();
  const std::vector<Bytes> arguments = copy_arguments(kernel, given);
  const std::vector<Buffer> buffers = buffers_in_reach(arguments);

  if (const char* wish = std::getenv("REDUCE_PLANT")) {
    const int status = launch();
    std::istringstream order(wish);
    std::size_t chosen = 0;
    if (order >> chosen && chosen == number && cudaDeviceSynchronize() == 0) plant(order, buffers);
    return status;
  }
  std::size_t size = 0;
  for (const Buffer& buffer : buffers) size += buffer.size;
  const char* folder = std::getenv("REDUCE_CAPTURE");
  if (folder == nullptr || saved + size > most_bytes) return launch();
  saved += size;
  const std::string stem = std::string(folder) + '/' + std::to_string(number);
  save_memory(buffers, stem + ".before");
  const int status = launch();
  if (status != 0 || cudaDeviceSynchronize() != 0) return status;
  save_memory(buffers, stem + ".after");
  std::ofstream out(stem + ".json");
  out << R"({"number":)" << number << R"(,"kernel":")" << registry().kernels[kernel]
      << R"(","grid":)" << grid << R"(,"block":)" << block << R"(,"shared":)" << shared << ',';
  describe(out, arguments, buffers);
  out << '}';
  return status;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-easily-swappable-parameters)
