// libcuda, loaded at run time so that the harness starts on any machine.
#pragma once

#include <cuda.h>

#include <string>

#include "system/error.hpp"

namespace repro {

// cuda.h renames some of these to the versioned symbols that match its types.
#define REPRO_DRIVER_FUNCTIONS(X) \
  X(cuInit)                       \
  X(cuDriverGetVersion)           \
  X(cuGetErrorName)               \
  X(cuDeviceGetCount)             \
  X(cuDeviceGet)                  \
  X(cuDeviceGetName)              \
  X(cuDeviceGetUuid)              \
  X(cuDeviceGetAttribute)         \
  X(cuDevicePrimaryCtxRetain)     \
  X(cuCtxSetCurrent)              \
  X(cuCtxSynchronize)             \
  X(cuModuleLoadDataEx)           \
  X(cuModuleUnload)               \
  X(cuModuleGetFunction)          \
  X(cuModuleGetGlobal)            \
  X(cuMemAlloc)                   \
  X(cuMemFree)                    \
  X(cuMemcpyHtoD)                 \
  X(cuMemcpyDtoH)                 \
  X(cuLaunchKernel)

struct Driver {
#define REPRO_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(*-macro-parentheses)
  REPRO_DRIVER_FUNCTIONS(REPRO_MEMBER)
#undef REPRO_MEMBER
  // Null before CUDA 12.4, whose cuda.h is also the first to declare it.
  CUresult (*cuFuncGetParamInfo)(CUfunction, size_t index, size_t* offset, size_t* size) = nullptr;
  std::string library;
};

/// CUDA_ERROR_FABRIC_NOT_READY, which is newer than the cuda.h that the harness is built with.
constexpr int error_fabric_not_ready = 919;

class DriverError : public Error {
 public:
  DriverError(const std::string& call, int status);
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// Loads it on first use; an Error if that fails. Only workers and probes may call this.
const Driver& driver();

void require_success(const char* call, CUresult status);
std::string error_name(int status);
/// An error that speaks of this machine, never of a repro.
bool is_machine_error(int status);
int device_attribute(CUdevice device, CUdevice_attribute attribute);

/// Makes a GPU's primary context current, which the runtime API then shares.
CUdevice open_context(int gpu);

}  // namespace repro
