// Lets a process write only in some folders, and still reach the GPU. It may read everything.
#pragma once

#include <string>
#include <vector>

#include "system/files.hpp"

namespace repro {

/// By Landlock, or else by bubblewrap. Start `wrap(command)` in a process that has called `enter`.
class Confinement {
 public:
  explicit Confinement(const std::vector<fs::path>& folders);

  /// False on a machine with neither means, where the other two members change nothing.
  [[nodiscard]] bool holds() const { return ruleset_.number() >= 0 || !bubblewrap_.empty(); }
  [[nodiscard]] std::vector<std::string> wrap(const std::vector<std::string>& command) const;
  /// Safe between fork and exec. False, with errno set, when the kernel refuses.
  [[nodiscard]] bool enter() const noexcept;

 private:
  long landlock_abi_;
  Descriptor ruleset_;
  std::vector<std::string> bubblewrap_;
};

/// A line for the user, on a machine where nothing confines; else empty.
std::string confinement_warning();

/// Becomes `command`, confined to the current folder.
[[noreturn]] void exec_confined(const std::vector<std::string>& command);

}  // namespace repro
