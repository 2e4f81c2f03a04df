#include "run/run.hpp"

#include <fnmatch.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <set>
#include <thread>

#include "doctor/diagnosis.hpp"
#include "gpu/probe.hpp"
#include "model/json.hpp"
#include "model/pack.hpp"
#include "run/supervisor.hpp"
#include "system/process.hpp"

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

std::optional<Results> read_baseline(const RunOptions& options, const Pack& pack) {
  if (options.baseline.empty()) return std::nullopt;
  const std::string name = "the baseline " + options.baseline.string();
  std::error_code absent;
  if (fs::equivalent(options.baseline, options.results, absent)) {
    throw Error(name + " is also where the results would go; copy it first");
  }
  Results baseline = read_results(options.baseline);
  if (!baseline.end) throw Error(name + " is incomplete: its run did not finish");
  if (!baseline.end->problem.empty()) {
    throw Error(name + " comes from a run that could not test: " + baseline.end->problem);
  }
  if (baseline.cells.size() < baseline.start.planned) {
    throw Error(name + " is incomplete: some of its cells are missing");
  }
  std::set<std::string> ids;
  for (const CellResult& cell : baseline.cells) ids.insert(cell.id);
  if (std::ranges::none_of(pack.cells, [&](const Cell& cell) { return ids.contains(cell.id); })) {
    throw Error(name + " has no cell in common with this run; use the same pack for both");
  }
  return baseline;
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
  start.node = system.nodename;
  start.kernel = system.release;
  start.os = operating_system();
  start.pack = pack_folder();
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
  start.rerun += options.strict ? " --strict --cell" : " --cell";
  return start;
}

std::string problem_before(const Machine& machine, const RunOptions& options,
                           const std::optional<Results>& baseline) {
  if (machine.hardware && !machine.problem.empty()) {
    return "this machine has NVIDIA hardware, and its driver does not work: " + machine.problem;
  }
  if (options.require_gpu && machine.gpus.empty()) {
    return "a GPU is required, and this machine has none: " + machine.problem;
  }
  const std::size_t before = baseline ? baseline->start.gpus.size() : 0;
  const std::size_t wanted = std::max<std::size_t>(options.expect_gpus, before);
  if (machine.gpus.size() < wanted) {
    return "expected " + std::to_string(wanted) + " GPUs" +
           (wanted == before ? " as in the baseline" : "") + ", and found " +
           std::to_string(machine.gpus.size());
  }
  return {};
}

std::string problem_after(const std::vector<Entry>& entries, const Machine& machine,
                          const RunOptions& options) {
  const auto ran = [](const Entry& entry) {
    const Outcome status = entry.result.observation.status;
    return status == Outcome::pass || status == Outcome::fail;
  };
  for (const GpuInfo& gpu : machine.gpus) {
    const auto here = [&](const Entry& entry) { return entry.gpu == &gpu; };
    const auto executed = [&](const Entry& entry) {
      return here(entry) && ran(entry) && entry.cell->build.status == "ok";
    };
    if ((options.require_gpu || std::ranges::any_of(entries, here)) &&
        std::ranges::none_of(entries, executed)) {
      return with_diagnosis(
          "no cell could run on GPU " + std::to_string(gpu.index) + " (" + gpu.target + ")",
          machine, 0);
    }
  }
  return std::ranges::any_of(entries, ran) ? "" : "no cell could run, so nothing was tested";
}

int exit_status(const Results& results, const std::string& problem) {
  const auto& cells = results.cells;
  if (!problem.empty() || std::ranges::count(cells, Verdict::error, &CellResult::verdict) != 0)
    return 2;
  return std::ranges::any_of(cells, &CellResult::fails_run) ? 1 : 0;
}

int workers_per_gpu(const RunOptions& options, const Machine& machine) {
  if (options.workers > 0) return options.workers;
  const auto share =
      std::thread::hardware_concurrency() / std::max<std::size_t>(machine.gpus.size(), 1);
  return std::clamp(static_cast<int>(share), 1, most_workers_per_gpu);
}

}  // namespace

Results run_pack(const RunOptions& options) {
  const auto started = Clock::now();
  Pack pack = open_pack();
  select_cells(pack, options);
  if (!options.expectations.empty()) lay_over(pack.expectations, options.expectations);
  const auto baseline = read_baseline(options, pack);
  const ResultsWriter writer(options.results, options.json);
  const Machine machine = probe_machine();

  Ledger ledger(pack.cells, machine, pack.expectations, baseline, options.strict, writer);
  Results results{describe_run(pack, machine, options), {}, {}};
  results.start.planned = ledger.entries().size();
  const int wanted_gpus =
      std::max(options.expect_gpus, baseline ? static_cast<int>(baseline->start.gpus.size()) : 0);
  results.start.problem =
      with_diagnosis(problem_before(machine, options, baseline), machine, wanted_gpus);
  writer.write(results.start);

  std::vector<Entry*> to_run;
  for (Entry& entry : ledger.entries()) {
    const About& about = pack.repros.at(entry.cell->repro);
    if (const auto why = options.leave_out ? options.leave_out(*entry.cell, about) : "";
        !why.empty()) {
      ledger.record({&entry}, Observation::skipped(why));
    } else if (const auto observation = foregone(entry, machine, options.no_faults)) {
      ledger.record({&entry}, *observation);
    } else {
      to_run.push_back(&entry);
    }
  }
  supervise(schedule(to_run), ledger, workers_per_gpu(options, machine));

  std::string problem = results.start.problem;
  if (problem.empty()) problem = problem_after(ledger.entries(), machine, options);
  for (Entry& entry : ledger.entries()) results.cells.push_back(std::move(entry.result));
  const std::chrono::duration<double> elapsed = Clock::now() - started;
  results.end = RunEnd{exit_status(results, problem), elapsed.count(), problem};
  writer.write(*results.end);
  return results;
}

}  // namespace repro
