#include "running.hpp"

#include <algorithm>
#include <memory>

#include "gpu/module.hpp"
#include "hazards.hpp"
#include "interpreter/device.hpp"
#include "interpreter/refusal.hpp"
#include "source.hpp"

namespace hunt {
namespace {

using repro::driver;
using repro::require_success;

Outcome compared(const Kernel& kernel, const Data& data, std::span<const u8> got) {
  const LaneMask wrong = wrong_lanes(kernel, data, got);
  return {wrong == 0 ? "right" : "wrong", wrong, "", {got.begin(), got.end()}};
}

std::vector<u64> arguments_for(const Data& data, u64 buffer) {
  std::vector<u64> arguments{buffer};
  arguments.insert(arguments.end(), data.parameters.begin(), data.parameters.end());
  return arguments;
}

class Interpreter {
 public:
  explicit Interpreter(const std::string& program) : program_(&program) {}

  // A fault, or the end of the budget that its launches share, spends a device.
  Outcome run(const Kernel& kernel, std::size_t index) {
    while (true) {
      const bool is_fresh = !device_;
      if (is_fresh) device_ = std::make_unique<ieee::Device>(*program_);
      Outcome outcome = launch(kernel, index);
      if (outcome.state == "endless" || outcome.state == "fault") device_.reset();
      if (outcome.state != "endless" || is_fresh) return outcome;
    }
  }

 private:
  Outcome launch(const Kernel& kernel, std::size_t index) {
    const Data data(kernel);
    const u64 buffer = device_->allocate(data.given);
    Outcome outcome;
    try {
      const int status = device_->launch(kernel_name(index), {{1, 1, 1}, {kernel.threads, 1, 1}, 0},
                                         arguments_for(data, buffer));
      if (status != 0) return {"fault", ~LaneMask{0}, "error " + std::to_string(status)};
      Bytes got(data.given.size());
      device_->read(buffer, got);
      outcome = compared(kernel, data, got);
    } catch (const ieee::OutOfSteps& refusal) {
      outcome = {"endless", ~LaneMask{0}, refusal.what()};
    } catch (const ieee::Refusal& refusal) {
      outcome = {"refused", 0, refusal.what()};
    }
    device_->release(buffer);
    return outcome;
  }

  const std::string* program_;
  std::unique_ptr<ieee::Device> device_;
};

/// Leaves no state in the outcomes of those that may be launched.
std::vector<Outcome> vetted(std::span<const Kernel> kernels, const Images& images) {
  const auto sure_to_end = kernels_sure_to_end(images.cubin);
  Interpreter interpreter(images.program);
  std::vector<Outcome> outcomes(kernels.size());
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const bool is_sure = sure_to_end.contains(kernel_name(index));
    if (!images.ptx.empty()) {
      // The driver's code cannot be read beforehand.
      if (!is_sure || kernels[index].may_wait())
        outcomes[index] = {"refused", 0, "the JIT's code might not end"};
    } else if (!is_sure) {
      const Outcome outcome =
          images.program.empty() ? Outcome{"unvetted"} : interpreter.run(kernels[index], index);
      if (outcome.state != "right" && outcome.state != "wrong") outcomes[index] = outcome;
    }
  }
  return outcomes;
}

void launch(const repro::Module& module, std::size_t index, unsigned threads,
            std::vector<u64> arguments) {
  CUfunction function = nullptr;
  require_success("cuModuleGetFunction", driver().cuModuleGetFunction(&function, module.handle(),
                                                                      kernel_name(index).c_str()));
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (u64& argument : arguments) pointers.push_back(&argument);
  require_success("cuLaunchKernel", driver().cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0,
                                                            nullptr, pointers.data(), nullptr));
}

}  // namespace

std::vector<Outcome> interpret(std::span<const Kernel> kernels, const std::string& program) {
  Interpreter interpreter(program);
  std::vector<Outcome> outcomes;
  for (const Kernel& kernel : kernels) outcomes.push_back(interpreter.run(kernel, outcomes.size()));
  return outcomes;
}

std::vector<Outcome> run_on_gpu(std::span<const Kernel> kernels, const Images& images) {
  std::vector<Outcome> outcomes = vetted(kernels, images);
  if (std::ranges::count(outcomes, "", &Outcome::state) == 0) return outcomes;
  const repro::Module module(images.ptx.empty() ? images.cubin : images.ptx, {images.jit_level});
  require_success("cuModuleLoadDataEx", module.status());

  const std::vector<Data> data(kernels.begin(), kernels.end());
  std::vector<std::size_t> starts;
  Bytes bytes;
  for (const Data& one : data) {
    starts.push_back(bytes.size());
    bytes.insert(bytes.end(), one.given.begin(), one.given.end());
    bytes.resize((bytes.size() / 256 + 1) * 256);
  }
  CUdeviceptr buffer = 0;
  require_success("cuMemAlloc", driver().cuMemAlloc(&buffer, bytes.size()));
  require_success("cuMemcpyHtoD", driver().cuMemcpyHtoD(buffer, bytes.data(), bytes.size()));
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (!outcomes[index].state.empty()) continue;
    launch(module, index, kernels[index].threads,
           arguments_for(data[index], buffer + starts[index]));
  }
  require_success("cuCtxSynchronize", driver().cuCtxSynchronize());
  require_success("cuMemcpyDtoH", driver().cuMemcpyDtoH(bytes.data(), buffer, bytes.size()));
  require_success("cuMemFree", driver().cuMemFree(buffer));
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (!outcomes[index].state.empty()) continue;
    const auto got = std::span(bytes).subspan(starts[index], data[index].given.size());
    outcomes[index] = compared(kernels[index], data[index], got);
  }
  return outcomes;
}

}  // namespace hunt
