// What stands behind the API of repro.hpp: a GPU, the interpreter, or a recording for `export`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "repro.hpp"

namespace repro {

struct Cell;

/// Thrown through a test's body, to end it after a failure that has been reported.
struct TestEnded {};

struct TestSkipped {
  std::string reason;
};

struct Numbers {
  NumberType type;
  std::size_t count;
  const void* data;  // Null for an output, which starts poisoned.

  [[nodiscard]] std::size_t bytes() const { return count * type.size; }
};

/// The extents are those of every GPU from sm_50 on.
inline Limits usual_limits(unsigned multiprocessors) {
  return {.threads_per_block = 1024,
          .block = {1024, 1024, 64},
          .grid = {0x7fffffff, 65535, 65535},
          .multiprocessors = multiprocessors,
          .watchdog = false,
          .device_launch = true,
          .host_functions = true};
}

class Session {
 public:
  using Invoker = int (*)(void* entry, const Argument* arguments);
  using Arguments = std::span<const Argument>;

  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  virtual Allocation allocate(Memory memory, const Numbers& values) = 0;
  virtual void write_symbol(const char* name, const Numbers& values) = 0;
  virtual Status launch(const char* kernel, const Launch& shape, Arguments arguments) = 0;
  virtual Status call(const char* function, Arguments arguments, Invoker invoke) = 0;
  virtual Text under_tool(const std::string& tool, const char* body,
                          const std::vector<std::string>& arguments) = 0;
  virtual Text printed() = 0;
  virtual Text listing() = 0;
  virtual Limits limits() = 0;

  /// Ends the test unless the status is success. That is no check: it asserts no result.
  virtual void require(const std::string& name, Status status) = 0;
  virtual void check_values(const std::string& name, const Allocation& buffer, std::size_t count,
                            const void* want, double tolerance) = 0;
  virtual void check_status(const std::string& name, Status got, int want) = 0;
  virtual void check_text(const std::string& name, const Text& text, const std::string& pattern,
                          bool wanted) = 0;

  void set_scope(const std::string& label) { scope_ = label.empty() ? "" : label + ": "; }
  [[nodiscard]] std::string scoped(const std::string& name) const { return scope_ + name; }

 private:
  std::string scope_;
};

/// Runs a REPRO of the cell's test: the one of this name or, unless `exactly`, its only one.
void run_body(const Cell& cell, const std::string& name, bool exactly, Session& session);

}  // namespace repro
