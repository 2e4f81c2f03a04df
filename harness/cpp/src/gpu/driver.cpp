#include "gpu/driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <initializer_list>

#include "system/files.hpp"

namespace repro {
namespace {

template <class Function>
bool find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

Driver load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) throw Error(std::string("libcuda cannot be loaded: ") + dlerror());
  Driver loaded;
#define SYMBOL(name) #name
#define LOAD(name) \
  if (!find(library, SYMBOL(name), loaded.name)) throw Error("libcuda lacks " SYMBOL(name));
  REPRO_DRIVER_FUNCTIONS(LOAD)
  find(library, "cuFuncGetParamInfo", loaded.cuFuncGetParamInfo);
  Dl_info origin{};
  dladdr(reinterpret_cast<void*>(loaded.cuInit), &origin);
  loaded.library = fs::weakly_canonical(origin.dli_fname);
  return loaded;
}

}  // namespace

DriverError::DriverError(const std::string& call, int status)
    : Error(call + " gave error " + std::to_string(status) + " (" + error_name(status) + ")"),
      status_(status) {}

const Driver& driver() {
  static const Driver loaded = load();
  return loaded;
}

void require_success(const char* call, CUresult status) {
  if (status != CUDA_SUCCESS) throw DriverError(call, status);
}

std::string error_name(int status) {
  // The stub library answers every call with its own error, even this one.
  if (status == CUDA_ERROR_STUB_LIBRARY) return "CUDA_ERROR_STUB_LIBRARY";
  const char* name = nullptr;
  if (status >= 0 && status <= CUDA_ERROR_UNKNOWN) {
    driver().cuGetErrorName(static_cast<CUresult>(status), &name);
  }
  return name != nullptr ? name : "not a driver error";
}

bool is_machine_error(int status) {
  const auto among = [status](std::initializer_list<int> errors) {
    return std::ranges::count(errors, status) != 0;
  };
  const bool no_memory_or_device = among({2, 46, 100, 102});
  const bool no_usable_driver = among({34, 35, 36, 802, 803, 804, error_fabric_not_ready});
  const bool wrong_code_loaded = among({209, 221, 222, 223, 227});
  const bool bad_hardware = among({214, 220, 226});
  const bool from_mps = among({805, 806, 807, 808, 809, 810, 811});
  return no_memory_or_device || no_usable_driver || wrong_code_loaded || bad_hardware || from_mps;
}

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  require_success("cuDeviceGetAttribute", driver().cuDeviceGetAttribute(&value, attribute, device));
  return value;
}

CUdevice open_context(int gpu) {
  const Driver& cuda = driver();
  CUdevice device = 0;
  CUcontext context = nullptr;
  require_success("cuInit", cuda.cuInit(0));
  require_success("cuDeviceGet", cuda.cuDeviceGet(&device, gpu));
  require_success("cuDevicePrimaryCtxRetain", cuda.cuDevicePrimaryCtxRetain(&context, device));
  require_success("cuCtxSetCurrent", cuda.cuCtxSetCurrent(context));
  return device;
}

}  // namespace repro
