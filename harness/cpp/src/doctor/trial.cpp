#include "doctor/trial.hpp"

#include <dlfcn.h>

#include <list>

#include "gpu/canary.hpp"
#include "gpu/probe.hpp"
#include "system/process.hpp"

namespace repro {
namespace {

std::string module_loading() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  const auto ask =
      reinterpret_cast<decltype(&cuModuleGetLoadingMode)>(dlsym(library, "cuModuleGetLoadingMode"));
  CUmoduleLoadingMode mode = CU_MODULE_EAGER_LOADING;
  if (ask == nullptr || ask(&mode) != CUDA_SUCCESS) return {};
  return mode == CU_MODULE_LAZY_LOADING ? "lazy" : "eager";
}

void run_trial(int gpu, const Descriptor& parent) {
  open_context(gpu);
  parent.write("loading " + module_loading() + "\nstep loading a module\n");
  const Canary canary;
  parent.write("step running a kernel\n");
  if (const int got = canary.run(0); got != Canary::answer) {
    throw Error("a kernel that stores 42 gave " + std::to_string(got));
  }
}

Trial await_trial(int gpu, Child& child, Clock::time_point deadline) {
  Trial trial;
  trial.gpu = gpu;
  while (const auto line = child.read_line(deadline)) {
    const std::string key = line->substr(0, line->find(' '));
    const std::string value = line->substr(key.size() + 1);
    if (key == "step") trial.step = value;
    if (key == "loading") trial.module_loading = value;
    if (key == "status") trial.status = std::stoi(value);
    if (key == "end") {
      trial.problem = value;
      return trial;
    }
  }
  const Exit exit = child.finish(deadline);
  trial.hung = exit.timed_out;
  trial.problem = "the driver " + exit.describe() + " while " + trial.step;
  return trial;
}

}  // namespace

void report_trial(int gpu) {
  const Descriptor parent(report_descriptor, "the pipe to the supervisor");
  std::string problem;
  try {
    run_trial(gpu, parent);
  } catch (const DriverError& error) {
    parent.write("status " + std::to_string(error.status()) + '\n');
    problem = error.what();
  } catch (const Error& error) {
    problem = error.what();
  }
  parent.write("end " + problem + '\n');
}

std::vector<Trial> try_gpus(const std::vector<GpuInfo>& gpus) {
  const auto deadline = Clock::now() + driver_deadline();
  // The compiler itself is on trial, whatever the user has cached or switched off.
  const Variables variables{
      {"CUDA_CACHE_DISABLE", "1"}, {"CUDA_DISABLE_PTX_JIT", "0"}, {"CUDA_DISABLE_JIT", "0"}};
  std::list<Child> children;
  for (const GpuInfo& gpu : gpus) {
    const std::vector<std::string> command{own_program(), "report-trial",
                                           std::to_string(gpu.index)};
    children.emplace_back(command, variables);
  }
  std::vector<Trial> trials;
  for (Child& child : children) {
    trials.push_back(await_trial(gpus[trials.size()].index, child, deadline));
  }
  return trials;
}

}  // namespace repro
