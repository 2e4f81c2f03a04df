#include "worker/live_session.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <sstream>

#include "gpu/libraries.hpp"
#include "gpu/probe.hpp"
#include "model/pack.hpp"

namespace repro {
namespace {

// No display watchdog is set shorter than this.
constexpr std::chrono::seconds shortest_watchdog{1};

void* open_library(const std::string& blob) {
  void* library = dlopen(blob_path(blob).c_str(), RTLD_NOW);
  if (library == nullptr) throw Error(std::string("cannot load the repro: ") + dlerror());
  return library;
}

}  // namespace

LiveSession::LiveSession(const Job& job, const Cell& cell, std::optional<CUdevice> device,
                         Reporter reporter)
    : CheckingSession(cell, std::move(reporter)), job_(&job), device_(device) {}

LiveSession::~LiveSession() {
  static_cast<void>(std::fflush(nullptr));
  for (const CUdeviceptr address : allocated_) driver().cuMemFree(address);
  // The runtime's last error would otherwise wait for the next cell.
  if (runtime_ != nullptr && device_) {
    if (void* clear = dlsym(runtime_, "cudaGetLastError")) reinterpret_cast<int (*)()>(clear)();
  }
  if (library_ != nullptr) dlclose(library_);
}

CUdevice LiveSession::device() const {
  if (!device_) {
    throw Error("the test uses the GPU, but its kind is '" + name_of(cell().kind) + "'" +
                (cell().tool.empty() ? "" : " with a tool: only the body under the tool may"));
  }
  return *device_;
}

CUmodule LiveSession::module() {
  static_cast<void>(device());
  if (cell().kind != Kind::kernel)
    throw Error("only a `kernel` repro can launch kernels or set symbols");
  if (!module_) {
    module_ = std::make_unique<Module>(read_file(blob_path(cell().image)),
                                       JitOptions{cell().jit_level, cell().jit_debug});
    if (module_->status() != CUDA_SUCCESS) {
      Failure failure = status_failure("load", finish(module_->status(), Clock::now()), 0);
      failure.detail += '\n' + module_->jit_log();
      report(failure);
      throw TestEnded{};
    }
  }
  return module_->handle();
}

void* LiveSession::library() {
  if (cell().runtime.empty()) throw Error("only a `runtime` or `host` repro can call functions");
  if (library_ == nullptr) {
    runtime_ = open_library(cell().runtime);  // First, so that the repro finds it by its soname.
    if (const std::string missing = load_libraries(cell().libraries); !missing.empty())
      throw Error("cannot load the repro: there is no " + missing);
    library_ = open_library(cell().image);
  }
  return library_;
}

std::uint64_t LiveSession::upload(std::span<const unsigned char> bytes) {
  static_cast<void>(device());
  CUdeviceptr address = 0;
  require_driver("allocation", driver().cuMemAlloc(&address, bytes.size()));
  allocated_.push_back(address);
  require_driver("upload", driver().cuMemcpyHtoD(address, bytes.data(), bytes.size()));
  // The copy may still be under way, and a stream that the repro makes need not wait for it.
  if (cell().kind == Kind::runtime) require_driver("upload", driver().cuCtxSynchronize());
  return address;
}

void LiveSession::download(std::uint64_t address, std::span<unsigned char> bytes) {
  require_driver("download", driver().cuMemcpyDtoH(bytes.data(), address, bytes.size()));
}

CUdeviceptr LiveSession::address_of(const char* variable, std::size_t bytes) {
  CUdeviceptr address = 0;
  std::size_t size = 0;
  CUmodule loaded = module();
  if (driver().cuModuleGetGlobal(&address, &size, loaded, variable) != CUDA_SUCCESS ||
      size < bytes) {
    throw_missing(std::string("variable ") + variable + " of that size");
  }
  return address;
}

void LiveSession::write_symbol(const char* name, const Numbers& values) {
  const CUdeviceptr address = address_of(name, values.bytes());
  require_driver(name, driver().cuMemcpyHtoD(address, values.data, values.bytes()));
}

void LiveSession::read_symbol(const char* name, std::span<unsigned char> bytes) {
  download(address_of(name, bytes.size()), bytes);
}

CUresult LiveSession::find_kernel(const char* kernel, CUfunction& function) {
  CUmodule loaded = module();
  const CUresult found = driver().cuModuleGetFunction(&function, loaded, kernel);
  if (found == CUDA_ERROR_NOT_FOUND) throw_missing(std::string("kernel ") + kernel);
  return found;
}

std::optional<std::vector<std::size_t>> LiveSession::parameter_sizes(const char* kernel) {
  CUfunction function = nullptr;
  // The sanitizer would report the query past the last parameter as an error.
  if (find_kernel(kernel, function) != CUDA_SUCCESS || !job_->body.empty() ||
      driver().cuFuncGetParamInfo == nullptr) {
    return std::nullopt;
  }
  std::vector<std::size_t> sizes;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (driver().cuFuncGetParamInfo(function, sizes.size(), &offset, &size) == CUDA_SUCCESS) {
    sizes.push_back(size);
  }
  return sizes;
}

Status LiveSession::start(const char* kernel, const Launch& shape, std::span<Words> parameters) {
  CUfunction function = nullptr;
  if (const CUresult found = find_kernel(kernel, function); found != CUDA_SUCCESS) {
    return finish(found, Clock::now());
  }
  std::vector<void*> pointers;
  for (Words& words : parameters) pointers.push_back(words.data());
  const auto& [grid, block, shared] = shape;
  const auto started = Clock::now();
  return finish(driver().cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                        shared, nullptr, pointers.data(), nullptr),
                started);
}

Status LiveSession::call(const char* function, Arguments arguments, Invoker invoke) {
  if (cell().needs_gpu()) static_cast<void>(device());
  void* entry = dlsym(library(), function);
  if (entry == nullptr) throw_missing(std::string("function ") + function);
  const auto started = Clock::now();
  return finish(invoke(entry, arguments.data()), started);
}

Status LiveSession::finish(int code, Clock::time_point started) {
  if (device_) {
    const CUresult waited = driver().cuCtxSynchronize();
    code = code != 0 ? code : waited;
  }
  timed_out_.push_back(
      device_ && (code == CUDA_ERROR_LAUNCH_TIMEOUT ||
                  (code == CUDA_ERROR_LAUNCH_FAILED && Clock::now() - started > shortest_watchdog &&
                   device_attribute(*device_, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0)));
  return {code, timed_out_.size() - 1};
}

Text LiveSession::under_tool(const std::string& tool, const char* body,
                             const std::vector<std::string>& arguments) {
  if (tool != job_->tool.name || !job_->body.empty()) {
    throw Error("the test asks for " + tool + ", which is not this shape's `tool`");
  }
  const ScratchFolder scratch;
  const fs::path job_file = scratch.path() / "job";
  const fs::path report_file = scratch.path() / "report";
  Descriptor::create(job_file).write(encode_job({job_->gpu, job_->tool, body, {cell()}}));
  Descriptor::create(report_file);
  const ToolRun run =
      run_under_tool(job_->tool, arguments, {own_program(), "worker", job_file, report_file},
                     std::chrono::ceil<std::chrono::seconds>(2 * cell().time_limit()));
  bool done = false;
  std::istringstream lines(read_file(report_file));
  for (std::string line; std::getline(lines, line);) {
    const auto [type, seen, last] = decode_message(line);
    if (type == "failure") {
      report(seen.failures.at(0));
    } else if (type != "ready") {
      if (seen.status == Outcome::error) throw Error("under " + tool + ": " + seen.reason);
      if (seen.status == Outcome::skipped) throw TestSkipped{seen.reason};
      count_checks(seen.checks);
      done = true;
    }
  }
  if (!done)
    report({scoped(tool), "the program did not finish", "a finished program", tail_of(run.output)});
  // Its report is then clean for want of looking.
  if (run.output.find("didn't track the launch") != std::string::npos) {
    throw TestSkipped{tool + " had an internal error, and did not track a launch"};
  }
  return {run.output, 0};
}

Limits LiveSession::limits() {
  const auto limit = [this](CUdevice_attribute attribute) {
    return static_cast<unsigned>(device_attribute(device(), attribute));
  };
  const GpuInfo gpu = describe_gpu(job_->gpu);
  constexpr int volta = 70;
  return {
      .threads_per_block = limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .block = {limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .grid = {limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
               limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .multiprocessors = limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .watchdog = gpu.watchdog,
      .device_launch = !gpu.mps,
      .host_functions = !gpu.mps || gpu.capability >= volta};
}

Failure LiveSession::status_failure(const std::string& name, Status got, int want) const {
  if (timed_out_.at(got.step)) return timeout_failure(name + " was ended by the GPU's watchdog");
  if (device_ && is_machine_error(got.code)) throw DriverError(name, got.code);
  Failure failure = CheckingSession::status_failure(name, got, want);
  if (device_ && got.code != 0) failure.detail = error_name(got.code);
  return failure;
}

void LiveSession::require_driver(const std::string& name, CUresult status) {
  if (status != CUDA_SUCCESS) require(scoped(name), finish(status, Clock::now()));
}

}  // namespace repro
