#include "gpu/canary.hpp"

#include <array>
#include <cstdlib>

namespace repro {
namespace {

constexpr const char* ptx = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry canary(.param .u64 place) {
  .reg .u64 address;
  ld.param.u64 address, [place];
  st.u32 [address], 42;
  ret;
})";

}  // namespace

Canary::Canary() : module_(ptx, {}) {
  require_success("cuModuleLoadDataEx", module_.status());
  require_success("cuModuleGetFunction",
                  driver().cuModuleGetFunction(&kernel_, module_.handle(), "canary"));
}

int Canary::run(std::size_t offset) const {
  const Driver& cuda = driver();
  CUdeviceptr buffer = 0;
  int value = 0;
  require_success("cuMemAlloc", cuda.cuMemAlloc(&buffer, sizeof value));
  require_success("cuMemcpyHtoD", cuda.cuMemcpyHtoD(buffer, &value, sizeof value));
  CUdeviceptr place = buffer + offset;
  std::array<void*, 1> arguments{&place};
  require_success("cuLaunchKernel", cuda.cuLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, nullptr,
                                                        arguments.data(), nullptr));
  require_success("cuCtxSynchronize", cuda.cuCtxSynchronize());
  require_success("cuMemcpyDtoH", cuda.cuMemcpyDtoH(&value, buffer, sizeof value));
  return value;
}

void run_canary_out_of_bounds(int gpu) {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);  // The quickest context.
  open_context(gpu);
  static_cast<void>(Canary().run(sizeof(int)));
}

}  // namespace repro
