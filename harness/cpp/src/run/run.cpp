#include "run/run.hpp"

#include <fnmatch.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <set>
#include <thread>

#include "gpu/probe.hpp"
#include "gpu/trial_driver.hpp"
#include "gpu/variables.hpp"
#include "memory/machine_memory.hpp"
#include "model/json.hpp"
#include "model/pack.hpp"
#include "run/baseline.hpp"
#include "run/fitness.hpp"
#include "run/interpreting.hpp"
#include "run/supervisor.hpp"
#include "system/process.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

constexpr int most_workers_per_gpu = 16;

// Cells named one by one bring their controls, without which they cannot be judged.
void select_cells(Pack& pack, const RunOptions& options) {
  const auto keep = [&](const std::vector<std::string>& wishes, const char* what, auto matches) {
    std::set<std::string> chosen;
    for (const std::string& wish : wishes) {
      bool found = false;
      for (const Cell& cell : pack.cells) {
        if (!matches(wish, cell)) continue;
        chosen.insert({cell.id, cell.control});
        found = true;
      }
      if (!found) throw Error(std::string("no ") + what + " in the pack matches '" + wish + "'");
    }
    if (wishes.empty()) return;
    std::erase_if(pack.cells, [&](const Cell& cell) { return !chosen.contains(cell.id); });
  };
  const auto glob = [](const std::string& wish, const std::string& name) {
    return fnmatch(wish.c_str(), name.c_str(), 0) == 0;
  };
  keep(options.only, "repro", [&](const std::string& wish, const Cell& cell) {
    return glob(wish, cell.repro) ||
           glob(wish, pack.repros.at(cell.repro).component + '/' + cell.repro);
  });
  keep(options.cells, "cell",
       [&](const std::string& wish, const Cell& cell) { return glob(wish, cell.id); });
}

void drop_repros_without_cells(Pack& pack) {
  std::set<std::string> left;
  for (const Cell& cell : pack.cells) left.insert(cell.repro);
  std::erase_if(pack.repros, [&](const auto& repro) { return !left.contains(repro.first); });
}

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

std::string operating_system() {
  std::ifstream release("/etc/os-release");
  const std::string key = "PRETTY_NAME=";
  for (std::string line; std::getline(release, line);) {
    std::erase(line, '"');
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "Linux";
}

RunStart describe_run(const Pack& pack, const Machine& machine, const RunOptions& options) {
  RunStart start;
  std::array<char, 32> stamp{};
  std::tm now{};
  const std::time_t seconds = std::time(nullptr);
  start.started.assign(
      stamp.data(), std::strftime(stamp.data(), stamp.size(), "%FT%TZ", gmtime_r(&seconds, &now)));
  utsname system{};
  uname(&system);
  start.format = results_format;
  start.node = node_name();
  start.kernel = system.release;
  start.os = operating_system();
  start.pack = pack_folder();
  start.trial = !options.driver.empty();
  start.filtered = !options.only.empty() || !options.cells.empty();
  start.matrix = pack.matrix;
  start.driver = machine.driver;
  start.gpus = machine.gpus;
  start.compilers = pack.compilers;
  start.repros = pack.repros;
  start.rerun = shell_quote(own_program()) + " run";
  if (!options.expectations.empty()) {
    start.rerun += " --expectations " + shell_quote(fs::absolute(options.expectations));
  }
  if (!options.baseline.empty())
    start.rerun += " --baseline " + shell_quote(fs::absolute(options.baseline));
  if (!options.driver.empty())
    start.rerun += " --driver " + shell_quote(fs::absolute(options.driver));
  if (options.interpret) {
    start.rerun += options.no_gpu ? " --interpret" : " --interpret --require-gpu";
  } else if (options.no_gpu) {
    start.rerun += " --no-gpu";
  }
  start.rerun += options.strict ? " --strict --cell" : " --cell";
  return start;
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

// What a green run would otherwise seem to have shown.
std::vector<std::string> limits_of(const std::vector<CellResult>& cells, const Machine& machine,
                                   const RunOptions& options) {
  std::vector<std::string> notes;
  if (!options.driver.empty()) {
    notes.emplace_back(
        "only this driver's libraries were tried: its kernel module was not tested, and nothing is "
        "remembered");
  }
  if (const auto settings = overridden_settings(); !settings.empty() && !machine.gpus.empty()) {
    notes.push_back("this run overrode " + some_of(settings, settings.size()) +
                    ", under which your programs may fare otherwise");
  }
  const std::size_t on_bus = nvidia_pci_devices(pci_class_gpu).size();
  if (!visible_devices() && !machine.gpus.empty() && machine.gpus.size() < on_bus) {
    notes.push_back("the PCI bus has " + counted(on_bus, "GPU") + ", and CUDA sees " +
                    std::to_string(machine.gpus.size()));
  }
  const auto any_jit = [&](auto test) {
    return std::ranges::any_of(cells, [&](const CellResult& cell) {
      return cell.route == "jit" && test(cell.observation);
    });
  };
  if (any_jit([](const Observation& seen) { return seen.cause == Cause::old_driver; }) &&
      !any_jit([](const Observation& seen) { return seen.ran(); })) {
    notes.push_back(
        "the driver's JIT was not tested, as all PTX here is too new for it; build with "
        "--toolkit " +
        machine.driver.cuda + " or older too");
  }
  return notes;
}

}  // namespace

Results run_pack(RunOptions options) {
  const auto started = Clock::now();
  refuse_empty_variables();
  options.no_gpu = (options.no_gpu || options.interpret) && !options.demands_gpu();
  Pack pack = open_pack();
  const Fitness fitness(pack, options);
  select_cells(pack, options);
  if (!options.expectations.empty()) lay_over(pack.expectations, options.expectations);
  const Machine machine = options.no_gpu ? Machine{} : probe_machine_with(options.driver);
  choose_interpreted(pack, options, machine);
  drop_repros_without_cells(pack);
  const Baseline baseline(options, pack.cells, machine);
  const MachineMemory memory(machine, !options.no_gpu);
  const ResultsWriter writer(options.results, options.json);

  Ledger ledger(pack.cells, machine, pack.expectations, options.strict, writer);
  for (Entry& entry : ledger.entries()) {
    entry.in_baseline = baseline.recall(entry.result);
    entry.remembered = memory.recall(entry.result);
    entry.had_got_worse = memory.has_got_worse(entry.result);
  }
  Results results{describe_run(pack, machine, options), {}, {}};
  results.start.planned = ledger.entries().size();
  results.start.last_driver = memory.last_driver();
  results.start.problem = fitness.problem_before(pack.cells, machine, baseline.gpus());
  writer.write(results.start);
  observe(ledger, pack, machine, options);

  RunEnd end;
  end.problem = results.start.problem;
  if (end.problem.empty()) end.problem = fitness.problem_after(ledger.entries(), machine);
  const std::string uninterpreted = why_nothing_was_interpreted(ledger.entries());
  if (options.interpret && !options.may_skip_all && !uninterpreted.empty() &&
      results.start.problem.empty()) {
    end.problem = uninterpreted;
  }
  for (Entry& entry : ledger.entries()) results.cells.push_back(std::move(entry.result));
  end.notes = limits_of(results.cells, machine, options);
  if (end.problem.empty() && machine.gpus.empty() && !uninterpreted.empty())
    end.notes.push_back(uninterpreted);
  if (auto note = baseline.note_on_unchecked(results.cells); !note.empty())
    end.notes.push_back(note);
  // A user's program says nothing of the machine, and so is kept apart from its memory.
  const bool of_repros = std::ranges::none_of(pack.cells, &Cell::is_program);
  if (end.problem.empty() && of_repros) end.findings = memory.losses();
  // What an unusable machine did is no standard for anything.
  if (end.problem.empty() && of_repros && options.driver.empty()) {
    try {
      end.acceptable = memory.learn(results.cells);
    } catch (const std::exception& error) {
      end.notes.push_back(
          "this run is not remembered: set XDG_STATE_HOME to a folder that can be written (" +
          std::string(error.what()) + ')');
    }
  }
  end.status = exit_status(results.cells, end);
  end.seconds = std::chrono::duration<double>(Clock::now() - started).count();
  writer.write(results.end.emplace(end));
  return results;
}

}  // namespace repro
