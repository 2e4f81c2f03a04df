// Runs repros' tests in workers, several in one context, until something ends the worker.
#pragma once

#include <mutex>
#include <optional>

#include "run/executor.hpp"
#include "worker/protocol.hpp"

namespace repro {

/// Nothing once it is ready for cells; otherwise why it is not.
std::optional<Observation> await_worker(Child& worker);
/// Its type is `done`, unless the worker ended or was ended first.
Message await_cell(Child& worker, const Cell& cell);

class WorkerExecutor : public Executor {
 public:
  /// With no GPU, for tests that need none.
  explicit WorkerExecutor(const GpuInfo* gpu) : gpu_(gpu) {}

  std::size_t observe(std::span<const Unit> units, const Tool& tool, const Sink& sink) override;

 private:
  std::optional<Observation> breakdown();

  const GpuInfo* gpu_;
  std::mutex mutex_;
  std::optional<Observation> breakdown_;  // Once a worker cannot start, the rest would only wait.
};

}  // namespace repro
