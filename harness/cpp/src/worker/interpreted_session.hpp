// One `kernel` cell, run by the interpreter. What that refuses, skips the test.
#pragma once

#include <memory>

#include "interpreter/device.hpp"
#include "worker/checking_session.hpp"

namespace repro {

class InterpretedSession final : public CheckingSession {
 public:
  using CheckingSession::CheckingSession;

  void write_symbol(const char* name, const Numbers& values) override;
  Status call(const char* function, Arguments arguments, Invoker invoke) override;
  Text under_tool(const std::string& tool, const char* body,
                  const std::vector<std::string>& arguments) override;
  Limits limits() override { return usual_limits(1); }

 protected:
  std::optional<std::vector<std::size_t>> parameter_sizes(const char* kernel) override;
  Status start(const char* kernel, const Launch& shape, std::span<Words> parameters) override;
  void read_symbol(const char* name, std::span<unsigned char> bytes) override;
  std::uint64_t upload(std::span<const unsigned char> bytes) override;
  void download(std::uint64_t address, std::span<unsigned char> bytes) override;

 private:
  interpreter::Device& device();

  std::unique_ptr<interpreter::Device> device_;
};

}  // namespace repro
