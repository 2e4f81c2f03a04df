#include "run/worker_executor.hpp"

#include "gpu/probe.hpp"
#include "gpu/variables.hpp"
#include "worker/protocol.hpp"

namespace repro {
namespace {

constexpr std::chrono::seconds time_to_exit{5};

}  // namespace

std::optional<Observation> await_worker(Child& worker) {
  const auto start_by = Clock::now() + driver_deadline();
  const auto greeting = worker.read_line(start_by);
  if (greeting && decode_message(*greeting).type == "ready") return std::nullopt;
  return Observation::error("no worker could start: " +
                            (greeting ? decode_message(*greeting).observation.reason
                                      : "it " + worker.finish(start_by).describe()));
}

Message await_cell(Child& worker, const Cell& cell) {
  const auto deadline = Clock::now() + cell.time_limit();
  std::vector<Failure> failures;
  while (const auto line = worker.read_line(deadline)) {
    Message message = decode_message(*line);
    if (message.type == "done") {
      message.observation.failures = std::move(failures);
      return message;
    }
    failures.push_back(message.observation.failures.at(0));
  }
  const Exit exit = worker.finish(deadline);
  // The interpreter bounds its own steps and accesses, so this is not the kernel's doing.
  if (cell.interpreted()) {
    return {"interrupted", Observation::error("the interpreter " + exit.describe())};
  }
  return {"interrupted", interrupted(std::move(failures), exit, worker.output())};
}

std::size_t WorkerExecutor::observe(std::span<const Unit> units, const Tool& tool,
                                    const Sink& sink) {
  if (const auto stopped = breakdown()) {
    for (const Unit& unit : units) sink(unit, *stopped);
    return units.size();
  }
  Job job{gpu_ != nullptr ? 0 : no_gpu, tool, "", {}};
  for (const Unit& unit : units) job.cells.push_back(*unit[0]->cell);
  std::optional<ScratchFolder> scratch;
  Child worker({own_program(), "worker"}, variables_for(job.cells[0], gpu_, scratch),
               encode_job(job));

  if (auto problem = await_worker(worker)) {
    const std::scoped_lock lock(mutex_);
    breakdown_ = std::move(problem);
    return 0;
  }
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Message done = await_cell(worker, job.cells[index]);
    sink(units[index], done.observation);
    if (done.type != "done") return index + 1;
    if (done.last || index + 1 == units.size()) {
      worker.finish(Clock::now() + time_to_exit);
      return index + 1;
    }
  }
  return units.size();
}

std::optional<Observation> WorkerExecutor::breakdown() {
  const std::scoped_lock lock(mutex_);
  return breakdown_;
}

}  // namespace repro
