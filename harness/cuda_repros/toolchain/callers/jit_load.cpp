// Has the driver compile a PTX file for the first GPU. It launches nothing, and needs no header:
//
//   c++ jit_load.cpp -o jit_load -ldl
//   ./jit_load FILE.ptx [-O0 to -O4] [-g] [-maxrregcount=N]
//
// Exit status: 0 if it loads, 1 if the JIT fails, 2 if this GPU or driver cannot be asked.
#include <dlfcn.h>
#include <sys/resource.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

enum Option : std::uint8_t {
  kRegisters = 0,
  kErrorLog = 5,
  kErrorLogSize = 6,
  kLevel = 7,
  kDebug = 11
};

void* library;

[[noreturn]] void give_up(const char* what, const char* which) {
  std::fprintf(stderr, "jit_load: cannot %s %s\n", what, which);
  std::exit(2);
}

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  void* function = dlsym(library, name);
  if (!function) give_up("find", name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

const char* name_of(int status) {
  const char* name = nullptr;
  call("cuGetErrorName", status, &name);
  return (name != nullptr) ? name : "an unknown error";
}

void require(int status) {
  if (status != 0) give_up("use the GPU:", name_of(status));
}

// No memory, no code for this GPU, no JIT, PTX newer than the driver, or the JIT switched off.
bool blames_the_machine(int status) {
  return status == 2 || status == 209 || (status >= 221 && status <= 223);
}

bool number_after(const std::string& prefix, const char* word, std::uintptr_t& value) {
  if (std::strncmp(word, prefix.c_str(), prefix.size()) != 0) return false;
  char* end = nullptr;
  value = std::strtoul(word + prefix.size(), &end, 10);
  return end != word + prefix.size() && *end == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) give_up("run without", "FILE.ptx");
  std::ifstream file(argv[1], std::ios::binary);
  if (!file) give_up("read", argv[1]);
  const std::string ptx(std::istreambuf_iterator<char>(file), {});

  std::vector<char> log(1 << 16);
  std::vector<int> options{kErrorLog, kErrorLogSize};
  std::vector<std::uintptr_t> values{reinterpret_cast<std::uintptr_t>(log.data()), log.size() - 1};
  for (int i = 2; i < argc; ++i) {
    std::uintptr_t value = 1;
    if (number_after("-O", argv[i], value)) {
      options.push_back(kLevel);
    } else if (number_after("-maxrregcount=", argv[i], value)) {
      options.push_back(kRegisters);
    } else if (argv[i] == std::string("-g")) {
      options.push_back(kDebug);
    } else {
      give_up("use the option", argv[i]);
    }
    values.push_back(value);
  }

  rlimit space{};  // A context reserves far more address space than it uses.
  getrlimit(RLIMIT_AS, &space);
  space.rlim_cur = space.rlim_max;
  setrlimit(RLIMIT_AS, &space);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) give_up("load", dlerror());
  int device = 0;
  void* context = nullptr;
  void* module = nullptr;
  require(call("cuInit", 0));
  require(call("cuDeviceGet", &device, 0));
  require(call("cuDevicePrimaryCtxRetain", &context, device));
  require(call("cuCtxSetCurrent", context));
  const int status = call("cuModuleLoadDataEx", &module, ptx.c_str(),
                          static_cast<unsigned>(options.size()), options.data(), values.data());
  if (blames_the_machine(status)) give_up("have this driver compile it:", name_of(status));
  if (status != 0)
    std::fprintf(stderr, "%s\nerror: the driver says %s\n", log.data(), name_of(status));
  return status != 0 ? 1 : 0;
}
