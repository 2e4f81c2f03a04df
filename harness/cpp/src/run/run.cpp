#include "run/run.hpp"

#include <algorithm>
#include <thread>

#include "gpu/probe.hpp"
#include "gpu/trial_driver.hpp"
#include "memory/machine_memory.hpp"
#include "model/json.hpp"
#include "model/pack.hpp"
#include "run/baseline.hpp"
#include "run/description.hpp"
#include "run/fitness.hpp"
#include "run/interpreting.hpp"
#include "run/selection.hpp"
#include "run/supervisor.hpp"
#include "system/process.hpp"

namespace repro {
namespace {

constexpr int most_workers_per_gpu = 16;

void lay_over(Expectations& ours, const fs::path& file) {
  const Json site = Json::parse(read_file(file), nullptr, false);
  if (!site.is_object()) throw Error(file.string() + " does not hold expectations as JSON");
  for (const auto& [repro, layers] : parse_expectations(site)) {
    ours[repro].insert(ours[repro].begin(), layers.begin(), layers.end());
  }
}

// The parser takes an empty variable for an unset one, which would switch its check off.
void refuse_empty_variables() {
  for (const std::string name : {"CUDA_REPROS_BASELINE", "CUDA_REPROS_EXPECT_GPUS"}) {
    const char* value = std::getenv(name.c_str());
    if (value != nullptr && *value == '\0')
      throw Error(name + " is empty; give it a value, or unset it");
  }
}

int exit_status(const std::vector<CellResult>& cells, const RunEnd& end) {
  if (!end.problem.empty() || std::ranges::count(cells, Verdict::error, &CellResult::verdict) != 0)
    return 2;
  return !end.findings.empty() || std::ranges::any_of(cells, &CellResult::fails_run) ? 1 : 0;
}

int workers_per_gpu(const RunOptions& options, const Machine& machine) {
  if (options.workers > 0) return options.workers;
  const auto share =
      std::thread::hardware_concurrency() / std::max<std::size_t>(machine.gpus.size(), 1);
  return std::clamp(static_cast<int>(share), 1, most_workers_per_gpu);
}

void observe(Ledger& ledger, const Pack& pack, const Machine& machine, const RunOptions& options) {
  std::vector<Entry*> to_run;
  for (Entry& entry : ledger.entries()) {
    const Cell& cell = *entry.cell;
    std::optional<Observation> known;
    if (options.leave_out) known = options.leave_out(cell, pack.repros.at(cell.repro));
    if (options.no_gpu && cell.needs_gpu() && cell.build.status == "ok") {
      known = Observation::skipped("built only: no GPU was wanted", Cause::no_gpu_wanted);
    }
    if (!known) known = foregone(entry, machine, options.no_faults);
    if (known) {
      ledger.record({&entry}, *known);
    } else {
      to_run.push_back(&entry);
    }
  }
  supervise(schedule(to_run), ledger, workers_per_gpu(options, machine));
}

void recall(const MachineMemory& memory, Ledger& ledger, RunStart& start) {
  start.last_driver = memory.last_driver();
  for (Entry& entry : ledger.entries()) {
    entry.remembered = memory.recall(entry.result);
    entry.had_got_worse = memory.has_got_worse(entry.result);
  }
}

void learn(const MachineMemory& memory, const std::vector<CellResult>& cells, RunEnd& end) {
  try {
    end.acceptable = memory.learn(cells);
  } catch (const std::exception& error) {
    end.notes.push_back(
        "this run is not remembered: set XDG_STATE_HOME to a folder that can be written (" +
        std::string(error.what()) + ')');
  }
}

}  // namespace

Results run_pack(RunOptions options) { return run_opened_pack(open_pack(), std::move(options)); }

Results run_opened_pack(Pack pack, RunOptions options) {
  const auto started = Clock::now();
  refuse_empty_variables();
  options.no_gpu = (options.no_gpu || options.interpret) && !options.demands_gpu();
  const Fitness fitness(pack, options);
  select_cells(pack, options);
  if (!options.expectations.empty()) lay_over(pack.expectations, options.expectations);
  const Machine machine = options.no_gpu ? Machine{} : probe_machine_with(options.driver);
  choose_interpreted(pack, options, machine);
  drop_repros_without_cells(pack);
  const Baseline baseline(options, pack.cells, machine);
  // A user's program says nothing of the machine, and so is kept apart from its memory.
  std::optional<MachineMemory> memory;
  if (std::ranges::none_of(pack.cells, &Cell::is_program)) memory.emplace(machine, !options.no_gpu);
  const ResultsWriter writer(options.results, options.json);

  Ledger ledger(pack.cells, machine, pack.expectations, options.strict, writer);
  for (Entry& entry : ledger.entries()) entry.in_baseline = baseline.recall(entry.result);
  Results results{describe_run(pack, machine, options), {}, {}};
  results.start.planned = ledger.entries().size();
  if (memory) recall(*memory, ledger, results.start);
  results.start.problem = fitness.problem_before(pack.cells, machine, baseline.gpus());
  writer.write(results.start);
  observe(ledger, pack, machine, options);

  RunEnd end;
  end.problem = results.start.problem;
  if (end.problem.empty()) end.problem = fitness.problem_after(ledger.entries(), machine);
  const std::string uninterpreted = why_nothing_was_interpreted(ledger.entries());
  // With no GPU, this is the more exact reason why nothing ran.
  const bool gpus_are_sound =
      end.problem.empty() || (machine.gpus.empty() && results.start.problem.empty());
  if (options.interpret && !options.may_skip_all && !uninterpreted.empty() && gpus_are_sound) {
    end.problem = uninterpreted;
  }
  for (Entry& entry : ledger.entries()) results.cells.push_back(std::move(entry.result));
  end.notes = limits_of(results.cells, machine, options);
  if (end.problem.empty() && machine.gpus.empty() && !uninterpreted.empty())
    end.notes.push_back(uninterpreted);
  if (auto note = baseline.note_on_unchecked(results.cells); !note.empty())
    end.notes.push_back(note);
  // What an unusable machine did is no standard for anything.
  if (memory && end.problem.empty()) {
    end.findings = memory->losses();
    if (options.driver.empty()) learn(*memory, results.cells, end);
  }
  end.status = exit_status(results.cells, end);
  end.seconds = std::chrono::duration<double>(Clock::now() - started).count();
  writer.write(results.end.emplace(end));
  return results;
}

}  // namespace repro
