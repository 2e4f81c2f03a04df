// One cell, run for real in the current process.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/module.hpp"
#include "worker/protocol.hpp"
#include "worker/session.hpp"

namespace repro {

class LiveSession final : public Session {
 public:
  using Reporter = std::function<void(const Failure&)>;

  /// `device` is set when this process holds a context.
  LiveSession(const Job& job, const Cell& cell, std::optional<CUdevice> device, Reporter reporter);
  ~LiveSession() override;

  [[nodiscard]] int checks() const { return checks_; }

  Allocation allocate(Memory memory, const Numbers& values) override;
  void write_symbol(const char* name, const Numbers& values) override;
  Status launch(const char* kernel, const Launch& shape, Arguments arguments) override;
  Status call(const char* function, Arguments arguments, Invoker invoke) override;
  Text under_tool(const std::string& tool, const char* body,
                  const std::vector<std::string>& arguments) override;
  Text printed() override;
  Text listing() override;
  Limits limits() override;

  void require(const std::string& name, Status status) override;
  void check_values(const std::string& name, const Allocation& buffer, std::size_t count,
                    const void* want, double tolerance) override;
  void check_status(const std::string& name, Status got, int want) override;
  void check_text(const std::string& name, const Text& text, const std::string& pattern,
                  bool wanted) override;

 private:
  struct Storage {
    NumberType type;
    std::vector<unsigned char> host;
    CUdeviceptr device = 0;
  };

  [[nodiscard]] CUdevice device() const;
  CUmodule module();
  void* library();
  Status finish(int code, Clock::time_point started);
  void require_driver(const std::string& name, CUresult status);
  [[nodiscard]] Failure status_failure(const std::string& name, Status got, int want) const;
  void conclude(const std::optional<Failure>& failure);

  const Job* job_;
  const Cell* cell_;
  std::optional<CUdevice> device_;
  Reporter report_;
  std::size_t printed_from_;
  int checks_ = 0;
  std::vector<Storage> buffers_;
  std::vector<bool> timed_out_;  // For each launch and call.
  std::unique_ptr<Module> module_;
  void* runtime_ = nullptr;
  void* library_ = nullptr;
};

}  // namespace repro
