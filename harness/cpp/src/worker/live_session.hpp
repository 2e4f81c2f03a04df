// One cell, run for real in the current process.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "gpu/module.hpp"
#include "worker/checking_session.hpp"
#include "worker/protocol.hpp"

namespace repro {

class LiveSession final : public CheckingSession {
 public:
  /// `device` is set when this process holds a context.
  LiveSession(const Job& job, const Cell& cell, std::optional<CUdevice> device, Reporter reporter);
  ~LiveSession() override;

  void write_symbol(const char* name, const Numbers& values) override;
  Status call(const char* function, Arguments arguments, Invoker invoke) override;
  Text under_tool(const std::string& tool, const char* body,
                  const std::vector<std::string>& arguments) override;
  Limits limits() override;

 protected:
  std::optional<std::vector<std::size_t>> parameter_sizes(const char* kernel) override;
  Status start(const char* kernel, const Launch& shape, std::span<Words> parameters) override;
  void read_symbol(const char* name, std::span<unsigned char> bytes) override;
  std::uint64_t upload(std::span<const unsigned char> bytes) override;
  void download(std::uint64_t address, std::span<unsigned char> bytes) override;
  [[nodiscard]] Failure status_failure(const std::string& name, Status got,
                                       int want) const override;

 private:
  [[nodiscard]] CUdevice device() const;
  CUmodule module();
  CUresult find_kernel(const char* kernel, CUfunction& function);
  CUdeviceptr address_of(const char* variable, std::size_t bytes);
  void* library();
  Status finish(int code, Clock::time_point started);
  void require_driver(const std::string& name, CUresult status);

  const Job* job_;
  std::optional<CUdevice> device_;
  std::vector<CUdeviceptr> allocated_;
  std::vector<bool> timed_out_;  // For each launch and call.
  std::unique_ptr<Module> module_;
  void* runtime_ = nullptr;
  void* library_ = nullptr;
};

}  // namespace repro
