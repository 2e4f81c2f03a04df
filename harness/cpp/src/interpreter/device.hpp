// The interpreter as its users see it: a GPU with one module loaded.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace repro::interpreter {

struct Shape {
  std::array<std::uint32_t, 3> grid, block;
  std::uint32_t shared_bytes;
};

/// Is shown each form before it first runs, and may refuse it.
using Vetting = void (*)(const std::string& form);

/// For all of a device's launches together. A step is one instruction of one thread.
constexpr std::uint64_t usual_steps = 1'000'000;

/// `launch` and `read` throw a Refusal rather than guess.
class Device {
 public:
  /// See program.hpp for the text. A damaged one is an Error.
  explicit Device(const std::string& program);
  /// For the probes, which are what earns a form its trust.
  Device(const std::string& program, Vetting vet, std::uint64_t steps);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  std::uint64_t allocate(std::span<const unsigned char> content);
  void release(std::uint64_t address);
  void read(std::uint64_t address, std::span<unsigned char> into) const;
  /// False if there is no such variable, or a smaller one.
  bool write_variable(const std::string& name, std::span<const unsigned char> content);
  [[nodiscard]] bool read_variable(const std::string& name, std::span<unsigned char> into) const;

  [[nodiscard]] std::optional<std::vector<std::size_t>> parameter_sizes(
      const std::string& kernel) const;
  /// Runs a kernel to its end, and returns the driver's error number. A parameter of more than
  /// eight bytes takes several of the arguments.
  int launch(const std::string& name, const Shape& shape, std::span<const std::uint64_t> arguments);
  /// The error of the launch that faulted, or 0.
  [[nodiscard]] int fault() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace repro::interpreter
