// The process that holds a GPU's context. A fault or a missed deadline ends it, and not the hunt.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "system/process.hpp"

namespace hunt {

class GpuWorker {
 public:
  /// Its line in answer to this one. With none it has ended, and the next call starts another.
  std::optional<std::string> ask(const std::string& line);
  /// How the last one ended.
  [[nodiscard]] const repro::Exit& exit() const { return exit_; }
  void retire() { child_.reset(); }

 private:
  void start();

  std::unique_ptr<repro::Child> child_;
  repro::Descriptor feed_;
  repro::Exit exit_;
};

}  // namespace hunt
