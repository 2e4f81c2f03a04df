// Child processes that never outlive their parent, and never hang it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace repro {

using Clock = std::chrono::steady_clock;
using Variables = std::map<std::string, std::string>;

/// The descriptor on which a child finds the pipe to its parent.
constexpr int report_descriptor = 3;

struct Exit {
  int status = 0;
  int signal = 0;
  bool timed_out = false;

  [[nodiscard]] bool crashed() const;
  [[nodiscard]] std::string describe() const;
  /// 128 + N for signal N; nothing when the deadline ended it.
  [[nodiscard]] std::optional<int> shell_status() const;
};

class Child {
 public:
  /// `prepare` runs in the new process, just before the command; false keeps that from starting.
  Child(const std::vector<std::string>& command, const Variables& variables,
        const std::string& input = {}, const std::function<bool()>& prepare = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// The next line of its report; nothing once it has ended or the deadline has passed.
  std::optional<std::string> read_line(Clock::time_point deadline);
  /// Kills it if it is still there at the deadline.
  Exit finish(Clock::time_point deadline);
  /// Its standard output and error.
  [[nodiscard]] std::string output() const { return read_captured(output_.number()); }
  [[nodiscard]] std::string end_of_output() const { return read_end(output_.number()); }
  /// Why the command never started; empty if it did.
  [[nodiscard]] std::string failure_to_start() const;

 private:
  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] bool ends_by(Clock::time_point deadline) const;

  pid_t pid_ = -1;
  Descriptor output_ = Descriptor::in_memory();
  Descriptor report_, lifeline_;
  Descriptor start_error_ = Descriptor::in_memory();
  std::string unread_;
};

/// As exec takes them.
std::vector<char*> pointers_to(std::vector<std::string>& words);
std::string shell_quote(const std::string& word);

}  // namespace repro
