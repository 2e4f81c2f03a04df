#include "worker/live_session.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <sstream>

#include "gpu/probe.hpp"
#include "model/pack.hpp"
#include "system/pattern.hpp"
#include "worker/numbers.hpp"

namespace repro {
namespace {

// No display watchdog is set shorter than this.
constexpr std::chrono::seconds shortest_watchdog{1};

void* open_library(const std::string& blob) {
  void* library = dlopen(blob_path(blob).c_str(), RTLD_NOW);
  if (library == nullptr) throw Error(std::string("cannot load the repro: ") + dlerror());
  return library;
}

// An argument of the wrong size would reach the kernel as garbage, and look like a compiler's bug.
void check_parameters(const char* kernel, CUfunction function, Session::Arguments arguments) {
  if (driver().cuFuncGetParamInfo == nullptr) return;
  for (std::size_t index = 0; index <= arguments.size(); ++index) {
    std::size_t offset = 0;
    std::size_t size = 0;
    if (driver().cuFuncGetParamInfo(function, index, &offset, &size) != CUDA_SUCCESS) size = 0;
    const std::size_t given = index < arguments.size() ? arguments[index].type.size : 0;
    if (size != given) {
      throw Error("parameter " + std::to_string(index + 1) + " of " + kernel + " has " +
                  std::to_string(size) + " bytes, and the test gives " + std::to_string(given));
    }
  }
}

std::string status_text(int code) {
  return code == 0 ? "success" : "error " + std::to_string(code);
}

}  // namespace

LiveSession::LiveSession(const Job& job, const Cell& cell, std::optional<CUdevice> device,
                         Reporter reporter)
    : job_(&job),
      cell_(&cell),
      device_(device),
      report_(std::move(reporter)),
      printed_from_(size_of(STDOUT_FILENO)) {}

LiveSession::~LiveSession() {
  static_cast<void>(std::fflush(nullptr));
  for (const Storage& buffer : buffers_) {
    if (buffer.device != 0) driver().cuMemFree(buffer.device);
  }
  // The runtime's last error would otherwise wait for the next cell.
  if (runtime_ != nullptr && device_) {
    if (void* clear = dlsym(runtime_, "cudaGetLastError")) reinterpret_cast<int (*)()>(clear)();
  }
  if (library_ != nullptr) dlclose(library_);
}

CUdevice LiveSession::device() const {
  if (!device_) {
    throw Error("the test uses the GPU, but its kind is '" + cell_->kind + "'" +
                (cell_->tool.empty() ? "" : " with a tool: only the body under the tool may"));
  }
  return *device_;
}

CUmodule LiveSession::module() {
  static_cast<void>(device());
  if (cell_->kind != "kernel")
    throw Error("only a `kernel` repro can launch kernels or set symbols");
  if (!module_) {
    module_ = std::make_unique<Module>(read_file(blob_path(cell_->image)),
                                       JitOptions{cell_->jit_level, cell_->jit_debug});
    if (module_->status() != CUDA_SUCCESS) {
      Failure failure = status_failure("load", finish(module_->status(), Clock::now()), 0);
      failure.detail += '\n' + module_->jit_log();
      report_(failure);
      throw TestEnded{};
    }
  }
  return module_->handle();
}

void* LiveSession::library() {
  if (cell_->runtime.empty()) throw Error("only a `runtime` or `host` repro can call functions");
  if (library_ == nullptr) {
    runtime_ = open_library(cell_->runtime);  // First, so that the repro finds it by its soname.
    library_ = open_library(cell_->image);
  }
  return library_;
}

Allocation LiveSession::allocate(Memory memory, const Numbers& values) {
  Storage& buffer = buffers_.emplace_back(values.type, std::vector(values.bytes(), poison));
  if (values.data != nullptr) std::memcpy(buffer.host.data(), values.data, values.bytes());
  if (memory == Memory::host) {
    return {buffers_.size() - 1, reinterpret_cast<std::uintptr_t>(buffer.host.data())};
  }
  static_cast<void>(device());
  require_driver("allocation", driver().cuMemAlloc(&buffer.device, values.bytes()));
  require_driver("upload",
                 driver().cuMemcpyHtoD(buffer.device, buffer.host.data(), values.bytes()));
  // The copy may still be under way, and a stream that the repro makes need not wait for it.
  if (cell_->kind == "runtime") require_driver("upload", driver().cuCtxSynchronize());
  return {buffers_.size() - 1, buffer.device};
}

void LiveSession::write_symbol(const char* name, const Numbers& values) {
  CUdeviceptr address = 0;
  std::size_t size = 0;
  CUmodule loaded = module();
  if (driver().cuModuleGetGlobal(&address, &size, loaded, name) != CUDA_SUCCESS ||
      size < values.bytes()) {
    throw Error(std::string("repro.cu has no extern \"C\" variable ") + name + " of that size");
  }
  require_driver(name, driver().cuMemcpyHtoD(address, values.data, values.bytes()));
}

Status LiveSession::launch(const char* kernel, const Launch& shape, Arguments arguments) {
  CUfunction function = nullptr;
  CUmodule loaded = module();
  const CUresult found = driver().cuModuleGetFunction(&function, loaded, kernel);
  if (found == CUDA_ERROR_NOT_FOUND) {
    throw Error(std::string("repro.cu has no extern \"C\" kernel ") + kernel);
  }
  if (found != CUDA_SUCCESS) return finish(found, Clock::now());
  // The sanitizer would report the query past the last parameter as an error.
  if (job_->body.empty()) check_parameters(kernel, function, arguments);
  std::vector<void*> pointers;
  for (const Argument& argument : arguments)
    pointers.push_back(const_cast<std::uint64_t*>(&argument.bits));
  const auto& [grid, block, shared] = shape;
  const auto started = Clock::now();
  return finish(driver().cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                        shared, nullptr, pointers.data(), nullptr),
                started);
}

Status LiveSession::call(const char* function, Arguments arguments, Invoker invoke) {
  if (cell_->needs_gpu()) static_cast<void>(device());
  void* entry = dlsym(library(), function);
  if (entry == nullptr)
    throw Error(std::string("repro.cu has no extern \"C\" function ") + function);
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
  Descriptor::create(job_file).write(encode_job({job_->gpu, job_->tool, body, {*cell_}}));
  Descriptor::create(report_file);
  const ToolRun run =
      run_under_tool(job_->tool, arguments, {own_program(), "worker", job_file, report_file},
                     std::chrono::ceil<std::chrono::seconds>(2 * cell_->time_limit()));
  bool done = false;
  std::istringstream lines(read_file(report_file));
  for (std::string line; std::getline(lines, line);) {
    const auto [type, seen, last] = decode_message(line);
    if (type == "failure") {
      report_(seen.failures.at(0));
    } else if (type != "ready") {
      if (seen.status == Outcome::error) throw Error("under " + tool + ": " + seen.reason);
      if (seen.status == Outcome::skipped) throw TestSkipped{seen.reason};
      checks_ += seen.checks;
      done = true;
    }
  }
  if (!done)
    report_(
        {scoped(tool), "the program did not finish", "a finished program", tail_of(run.output)});
  // Its report is then clean for want of looking.
  if (run.output.find("didn't track the launch") != std::string::npos) {
    throw TestSkipped{tool + " had an internal error, and did not track a launch"};
  }
  return {run.output, 0};
}

Text LiveSession::printed() {
  static_cast<void>(std::fflush(nullptr));
  return {read_captured(STDOUT_FILENO, printed_from_), 0};
}

Text LiveSession::listing() {
  if (cell_->kind != "compile") throw Error("only a `compile` repro has a listing");
  return {read_file(blob_path(cell_->image)), 0};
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
  return {name, status_text(got.code), status_text(want),
          device_ && got.code != 0 ? error_name(got.code) : ""};
}

void LiveSession::require(const std::string& name, Status status) {
  if (status.code == 0) return;
  report_(status_failure(name, status, 0));
  throw TestEnded{};
}

void LiveSession::require_driver(const std::string& name, CUresult status) {
  if (status != CUDA_SUCCESS) require(scoped(name), finish(status, Clock::now()));
}

void LiveSession::conclude(const std::optional<Failure>& failure) {
  ++checks_;
  if (failure) report_(*failure);
}

void LiveSession::check_values(const std::string& name, const Allocation& buffer, std::size_t count,
                               const void* want, double tolerance) {
  Storage& storage = buffers_.at(buffer.index);
  if (count * storage.type.size != storage.host.size()) {
    throw Error("the test wants " + std::to_string(count) + " values of " + name +
                ", which holds " + std::to_string(storage.host.size() / storage.type.size));
  }
  if (storage.device != 0) {
    require_driver("download",
                   driver().cuMemcpyDtoH(storage.host.data(), storage.device, storage.host.size()));
  }
  auto failure =
      compare({storage.type, count, storage.host.data()}, {storage.type, count, want}, tolerance);
  if (failure) failure->check = name;
  conclude(failure);
}

void LiveSession::check_status(const std::string& name, Status got, int want) {
  conclude(got.code == want ? std::nullopt : std::optional(status_failure(name, got, want)));
}

void LiveSession::check_text(const std::string& name, const Text& text, const std::string& pattern,
                             bool wanted) {
  const auto match = Pattern(pattern).find_in(text.content);
  if (match.has_value() == wanted) {
    conclude(std::nullopt);
    return;
  }
  const std::string got =
      match ? match->substr(0, std::min<std::size_t>(match->find('\n'), 200)) : "no match";
  conclude(Failure{name, got, (wanted ? "a match of " : "no match of ") + pattern,
                   tail_of(text.content)});
}

}  // namespace repro
