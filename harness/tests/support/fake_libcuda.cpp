// A test double of libcuda. It executes no device code: a kernel's name says how it behaves.
//
//   FAKE_CUDA_GPUS         capabilities, such as "90,80" (default "90")
//   FAKE_CUDA_NAME         of every GPU
//   FAKE_CUDA_FIRST_UUID   the first GPU's, a number; the others count on (default 1)
//   FAKE_CUDA_VERSION      default 13000
//   FAKE_CUDA_INIT         an error number, "hang" or "crash" for cuInit
//   FAKE_CUDA_CONTEXT      the same for making a context
//   FAKE_CUDA_LOAD         the same for loading a module
//   FAKE_CUDA_OPTIMISE     the same for loading one at any level of the JIT but 0
//   FAKE_CUDA_ATTRIBUTE_n  the value of device attribute n
//   FAKE_CUDA_AS_name      the behaviour of the kernel `name`, in place of its own name
//   FAKE_CUDA_JIT_AS_name  the same, for a kernel that was loaded as PTX
//   FAKE_CUDA_LOG          a file that gets the process id and kernel of each launch
#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

struct CUmod_st {
  bool from_ptx;
};

struct CUfunc_st {
  std::string name;
  std::string behaviour;
};

namespace {

CUresult sticky = CUDA_SUCCESS;
CUresult overdue = CUDA_SUCCESS;  // A fault that is reported when the next module is loaded.
int launches = 0;
CUdevice device_in_use = 0;

std::string setting(const std::string& name, const std::string& otherwise) {
  const char* value = std::getenv(("FAKE_CUDA_" + name).c_str());
  return value != nullptr ? value : otherwise;
}

CUresult misbehave(const std::string& how) {
  if (how == "hang") sleep(600);
  if (how == "crash") static_cast<void>(std::raise(SIGSEGV));
  if (how == "killed") static_cast<void>(std::raise(SIGKILL));
  if (how == "exit") _exit(0);
  return static_cast<CUresult>(std::strtol(how.c_str(), nullptr, 10));
}

std::vector<int> capabilities() {
  std::vector<int> all;
  std::istringstream list(setting("GPUS", "90"));
  for (std::string item; std::getline(list, item, ',');) all.push_back(std::stoi(item));
  return all;
}

CUdevice visible_device(int ordinal) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream list(visible != nullptr ? visible : "");
  std::string item;
  for (int position = 0; position <= ordinal; ++position) {
    if (!std::getline(list, item, ',')) return ordinal;
  }
  return static_cast<CUdevice>(std::strtol(item.c_str(), nullptr, 10));
}

void* host_address(CUdeviceptr pointer) {
  return reinterpret_cast<void*>(pointer);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) { return misbehave(setting("INIT", "0")); }

CUresult cuDriverGetVersion(int* version) {
  *version = std::stoi(setting("VERSION", "13000"));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult /*error*/, const char** name) {
  *name = "FAKE_ERROR";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(capabilities().size());
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    *count = std::min(*count, static_cast<int>(std::ranges::count(std::string(visible), ',')) + 1);
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = visible_device(ordinal);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::strncpy(name, setting("NAME", "Test double").c_str(), length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  std::memset(uuid, device + std::stoi(setting("FIRST_UUID", "1")), sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  *value = std::stoi(setting("ATTRIBUTE_" + std::to_string(attribute), "0"));
  const int capability = capabilities().at(device);
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = capability / 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = capability % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice device) {
  device_in_use = device;
  return misbehave(setting("CONTEXT", "0"));
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }

CUresult cuCtxSynchronize() { return sticky; }

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  const auto* level = std::find(options, options + count, CU_JIT_OPTIMIZATION_LEVEL);
  if (level == options + count || values[level - options] != nullptr) {
    if (const CUresult status = misbehave(setting("OPTIMISE", "0"))) return status;
  }
  if (overdue != CUDA_SUCCESS) sticky = overdue;
  const CUresult status = sticky != CUDA_SUCCESS ? sticky : misbehave(setting("LOAD", "0"));
  if (status == CUDA_SUCCESS) *module = new CUmod_st{std::memcmp(image, "\177ELF", 4) != 0};
  return status;
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  const char* wish = std::getenv("CUDA_MODULE_LOADING");
  const bool eager = wish != nullptr && std::strcmp(wish, "EAGER") == 0;
  *mode = eager ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  static CUfunc_st current;
  current = {name, setting(std::string("AS_") + name, name)};
  if (module->from_ptx) current.behaviour = setting("JIT_AS_" + current.name, current.behaviour);
  *function = &current;
  return current.behaviour == "absent" ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* /*address*/, size_t* /*size*/, CUmodule /*module*/,
                           const char* /*name*/) {
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  // Kept reachable: the worker leaves one allocation to the end of its context.
  static std::vector<std::vector<char>> memory;
  // The tools' canary writes one int past the end.
  *pointer = reinterpret_cast<CUdeviceptr>(memory.emplace_back(bytes + sizeof(int)).data());
  return sticky;
}

CUresult cuMemFree(CUdeviceptr /*pointer*/) { return sticky; }

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  std::memcpy(host_address(to), from, bytes);
  return sticky;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  std::memcpy(to, host_address(from), bytes);
  return sticky;
}

// Every kernel takes one int*, and the right answer is 42.
CUresult cuLaunchKernel(CUfunction function, unsigned /*gx*/, unsigned /*gy*/, unsigned /*gz*/,
                        unsigned /*bx*/, unsigned /*by*/, unsigned /*bz*/, unsigned /*shared*/,
                        CUstream /*stream*/, void** arguments, void** /*extra*/) {
  const std::string& how = function->behaviour;
  std::ofstream(setting("LOG", "/dev/null"), std::ios::app)
      << getpid() << ' ' << function->name << '\n';
  const bool first = launches++ == 0;
  const bool wrong = how == "wrong" || ((how == "flake" || how == "late-716") && !first) ||
                     (how == "wrong-on-gpu-1" && device_in_use == 1);
  if (how != "idle") **static_cast<int**>(arguments[0]) = how == "other" ? 8 : wrong ? 7 : 42;
  if (how == "late-716") (first ? sticky : overdue) = CUDA_ERROR_MISALIGNED_ADDRESS;
  if (how == "slow-719") usleep(1'100'000);
  if (sticky == CUDA_SUCCESS) sticky = misbehave(how == "slow-719" ? "719" : how);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
