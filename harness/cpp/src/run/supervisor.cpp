#include "run/supervisor.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <span>

#include "gpu/libraries.hpp"
#include "gpu/variables.hpp"
#include "run/process_executor.hpp"
#include "run/worker_executor.hpp"

namespace repro {
namespace {

// Each repeat costs a process, and a few are enough to tell a bug from a flake.
constexpr int repeats_per_repro = 3;

using Sink = std::function<void(const Unit&, const Observation&, const std::string& tool_version)>;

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
    while (!units.empty()) {
      const Cell& cell = *units[0][0]->cell;
      const Tool tool = needs_of(cell);
      const auto record = [&](const Unit& unit, const Observation& seen) {
        sink(unit, seen, tool.version);
      };
      if (tool.obstacle.empty()) {
        units = units.subspan(executor_for(cell).observe(units, tool, record));
      } else {
        record(units[0], Observation::skipped(tool.obstacle,
                                              tool.broken ? Cause::broken_tool : Cause::other));
        units = units.subspan(1);
      }
    }
  }

  Executor& executor_for(const Cell& cell) {
    if (cell.is_program()) return in_processes_;
    return in_workers_;
  }

  /// Its tool; or, with no name, the libraries that it needs of the node.
  Tool needs_of(const Cell& cell) {
    if (cell.libraries.empty()) return tool_named(cell.tool);
    std::unique_lock lock(proving_libraries_);
    auto [at, is_new] = libraries_.try_emplace(cell.libraries);
    if (is_new) at->second = prove_libraries(cell.libraries);
    lock.unlock();
    return cell.tool.empty() || !at->second.obstacle.empty() ? at->second : tool_named(cell.tool);
  }

  const Tool& tool_named(const std::string& name) {
    ProvenTool& proven = name == debugger_name ? debugger_ : name.empty() ? no_tool_ : sanitizer_;
    if (!name.empty()) {
      std::call_once(proven.once, [&] { proven.tool = prove_tool(name, variables_on(gpu_)); });
    }
    return proven.tool;
  }

  const GpuInfo* gpu_;
  int workers_;
  ProvenTool debugger_, sanitizer_, no_tool_;
  std::mutex proving_libraries_;
  std::map<std::vector<std::string>, Tool> libraries_;
  WorkerExecutor in_workers_{gpu_};
  ProcessExecutor in_processes_;
};

std::vector<Batch> surprises_in(const std::vector<Batch>& batches) {
  const auto surprising = [](const Entry* entry) {
    const CellResult& result = entry->result;
    if (entry->cell->is_program()) return false;  // Its repeats are cells of their own.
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
