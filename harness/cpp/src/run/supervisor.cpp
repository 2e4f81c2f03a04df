#include "run/supervisor.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <span>
#include <utility>

#include "gpu/probe.hpp"
#include "gpu/variables.hpp"
#include "worker/protocol.hpp"

namespace repro {
namespace {

// Each repeat costs a process, and a few are enough to tell a bug from a flake.
constexpr int repeats_per_repro = 3;
constexpr std::chrono::seconds time_to_exit{5};

using Sink = std::function<void(const Unit&, const Observation&, const std::string& tool_version)>;

// The entry of CUDA_VISIBLE_DEVICES that selects this GPU; an index in that list counts from it.
std::string visible_name(const GpuInfo& gpu) {
  const auto listed = visible_devices().value_or(std::vector<std::string>{});
  return std::cmp_less(gpu.index, listed.size()) ? listed[gpu.index] : std::to_string(gpu.index);
}

Variables variables_on(const GpuInfo* gpu) {
  Variables variables = pinned_variables();
  // A process sees its GPU alone, so that a repro that uses device 0 tests this one.
  if (gpu != nullptr) variables["CUDA_VISIBLE_DEVICES"] = visible_name(*gpu);
  return variables;
}

Variables variables_for(const Cell& cell, const GpuInfo* gpu,
                        std::optional<ScratchFolder>& scratch) {
  Variables variables = variables_on(gpu);
  if (cell.kind == "runtime" && cell.route == "jit") variables["CUDA_FORCE_PTX_JIT"] = "1";
  if (cell.kind == "kernel") {
    // A context with one queue is made in half the time, and `kernel` repros use one stream.
    variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
  } else if (!environment("CUDA_DEVICE_MAX_CONNECTIONS").empty()) {
    // The default. Streams that share a queue take turns, which would hide a lost dependency.
    variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "8";
  }
  const std::string placeholder = "{scratch}";
  for (auto [name, value] : cell.env) {
    if (const auto at = value.find(placeholder); at != std::string::npos) {
      if (!scratch) scratch.emplace();
      value.replace(at, placeholder.size(), scratch->path());
    }
    variables[name] = value;
  }
  return variables;
}

/// The work of one GPU, or that which needs none.
class Station {
 public:
  Station(const GpuInfo* gpu, int workers)
      : gpu_(gpu), workers_(gpu != nullptr && gpu->compute_mode != "default" ? 1 : workers) {}

  void run(const std::vector<Batch>& batches, const Sink& sink) {
    // Debugger sessions side by side on one GPU hang or stop at random, so one lane has them all.
    std::vector<const Batch*> debugged;
    std::vector<const Batch*> others;
    for (const Batch& batch : batches) {
      (batch[0][0]->cell->tool == debugger_name ? debugged : others).push_back(&batch);
    }
    std::atomic<std::size_t> next = 0;
    const auto take_batches = [&](bool is_first_lane) {
      if (is_first_lane) {
        for (const Batch* batch : debugged) run_batch(*batch, sink);
      }
      for (std::size_t index = next++; index < others.size(); index = next++) {
        run_batch(*others[index], sink);
      }
    };
    std::vector<std::future<void>> lanes;
    while (lanes.size() < std::min<std::size_t>(workers_, batches.size())) {
      lanes.push_back(std::async(std::launch::async, take_batches, lanes.empty()));
    }
    for (auto& lane : lanes) lane.get();
  }

 private:
  struct ProvenTool {
    std::once_flag once;
    Tool tool;
  };

  void run_batch(std::span<const Unit> units, const Sink& sink) {
    const Tool& tool = tool_named(units[0][0]->cell->tool);
    while (!units.empty()) {
      std::optional<Observation> stopped = breakdown();
      if (!tool.obstacle.empty()) {
        stopped =
            Observation::skipped(tool.obstacle, tool.broken ? Cause::broken_tool : Cause::other);
      }
      if (stopped) {
        for (const Unit& unit : units) sink(unit, *stopped, tool.version);
        return;
      }
      units = units.subspan(run_worker(units, tool, sink));
    }
  }

  /// Returns how many of the units this worker has dealt with.
  std::size_t run_worker(std::span<const Unit> units, const Tool& tool, const Sink& sink) {
    Job job{gpu_ != nullptr ? 0 : no_gpu, tool, "", {}};
    for (const Unit& unit : units) job.cells.push_back(*unit[0]->cell);
    std::optional<ScratchFolder> scratch;
    Child worker({own_program(), "worker"}, variables_for(job.cells[0], gpu_, scratch),
                 encode_job(job));

    const auto start_by = Clock::now() + driver_deadline();
    const auto greeting = worker.read_line(start_by);
    if (!greeting || decode_message(*greeting).type != "ready") {
      const std::scoped_lock lock(mutex_);
      breakdown_ = Observation::error("no worker could start: " +
                                      (greeting ? decode_message(*greeting).observation.reason
                                                : "it " + worker.finish(start_by).describe()));
      return 0;
    }
    for (std::size_t index = 0; index < units.size(); ++index) {
      const Message done = await_cell(worker, job.cells[index]);
      sink(units[index], done.observation, tool.version);
      if (done.type != "done") return index + 1;
      if (done.last || index + 1 == units.size()) {
        worker.finish(Clock::now() + time_to_exit);
        return index + 1;
      }
    }
    return units.size();
  }

  static Message await_cell(Child& worker, const Cell& cell) {
    const auto deadline = Clock::now() + std::chrono::seconds(cell.deadline);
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
    return {"interrupted", interrupted(std::move(failures), exit, worker.output())};
  }

  const Tool& tool_named(const std::string& name) {
    ProvenTool& proven = name == debugger_name ? debugger_ : name.empty() ? no_tool_ : sanitizer_;
    if (!name.empty()) {
      std::call_once(proven.once, [&] { proven.tool = prove_tool(name, variables_on(gpu_)); });
    }
    return proven.tool;
  }

  std::optional<Observation> breakdown() {
    const std::scoped_lock lock(mutex_);
    return breakdown_;
  }

  const GpuInfo* gpu_;
  int workers_;
  ProvenTool debugger_, sanitizer_, no_tool_;
  std::mutex mutex_;
  std::optional<Observation> breakdown_;  // Once a worker cannot start, the rest would only wait.
};

std::vector<Batch> surprises_in(const std::vector<Batch>& batches) {
  const auto surprising = [](const Entry* entry) {
    const CellResult& result = entry->result;
    return result.observation.ran() && (result.fails_run || result.verdict == Verdict::fixed ||
                                        result.move == Move::newly_fixed);
  };
  std::vector<Batch> alone;
  std::map<std::string, int> repeats;
  for (const Batch& batch : batches) {
    for (const Unit& unit : batch) {
      if (std::ranges::any_of(unit, surprising) &&
          repeats[unit[0]->cell->repro]++ < repeats_per_repro) {
        alone.push_back({unit});
      }
    }
  }
  return alone;
}

}  // namespace

void supervise(const std::vector<Batch>& batches, Ledger& ledger, int workers) {
  std::map<const GpuInfo*, std::vector<Batch>> by_gpu;
  for (const Batch& batch : batches) by_gpu[batch[0][0]->gpu].push_back(batch);
  std::vector<std::future<void>> stations;
  stations.reserve(by_gpu.size());
  for (const auto& share : by_gpu) {
    stations.push_back(std::async(std::launch::async, [&] {
      Station station(share.first, workers);
      station.run(share.second,
                  [&](const Unit& unit, const Observation& seen, const std::string& version) {
                    ledger.record(unit, seen, version);
                  });
      station.run(surprises_in(share.second),
                  [&](const Unit& unit, const Observation& seen, const std::string&) {
                    ledger.record_repeat(unit, seen);
                  });
    }));
  }
  for (auto& station : stations) station.get();
}

}  // namespace repro
