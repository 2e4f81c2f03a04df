// Runs users' programs, each as a confined process. They come in one batch, in the pack's order:
// for each toolkit a canary, the subject, and then the runs that may explain what the subject did.
#pragma once

#include <map>
#include <optional>

#include "run/executor.hpp"

namespace repro {

class ProcessExecutor : public Executor {
 public:
  std::size_t observe(std::span<const Unit> units, const Tool& tool, const Sink& sink) override;

 private:
  [[nodiscard]] std::string why_needless(const Cell& cell) const;
  Observation run(const Cell& cell, const Tool& tool);

  std::map<std::string, Observation> canaries_;  // By toolkit.
  std::optional<Execution> subject_;             // The latest.
  std::string subject_toolkit_;
  bool subject_is_like_the_last_ = false;
};

/// For a cell that is in no pack: runs it in the current folder, from one JSON file to another.
void observe_program(const fs::path& cell, const fs::path& observation);

}  // namespace repro
