#include "health/health.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <future>
#include <iomanip>
#include <iostream>
#include <set>
#include <sstream>

#include "system/words.hpp"

namespace repro {
namespace {

constexpr std::size_t names_shown = 3;

std::optional<Observation> leave_out(const Cell& cell, const About& about) {
  const auto because = [](Cause cause) {
    return Observation::skipped("left out of a health check: " + name_of(cause), cause);
  };
  // What the compiler did is the same on every node, and no reason to drain one.
  if (!cell.needs_gpu() || cell.build.status == "failed") return because(Cause::host_only);
  if (cell.faults) return because(Cause::faulting);
  if (about.effect == "hang") return because(Cause::hanging);
  if (!cell.tool.empty() || !cell.libraries.empty()) return because(Cause::slow_tool);
  return std::nullopt;
}

std::string what_got_worse(const CellResult& cell) {
  if (cell.move == Move::vanished) return "no longer runs";
  return cell.move == Move::changed ? "fails otherwise than before" : "passed before";
}

// Such as "GPU 1, GPU 3: max3-drops-negation regressed"; empty if nothing fails the run.
std::string describe_failures(const Results& results) {
  std::set<std::string> gpus;
  std::set<std::string> failures;
  std::string error;
  for (const CellResult& cell : results.cells) {
    if (!cell.fails_run) continue;
    gpus.insert("GPU " + std::to_string(cell.gpu));
    if (cell.verdict == Verdict::error) {
      error = cell.reason;
    } else {
      const bool by_past = cell.verdict == Verdict::known || cell.verdict == Verdict::skipped;
      failures.insert(cell.repro + ' ' + (by_past ? what_got_worse(cell) : name_of(cell.verdict)));
    }
  }
  if (gpus.empty()) return {};
  return some_of(gpus, names_shown) + ": " + some_of(failures, names_shown) +
         (failures.empty() || error.empty() ? "" : "; ") + error;
}

std::string describe_coverage(const Results& results) {
  std::map<std::string, int> omitted;
  std::set<std::string> known;
  int ran = 0;
  for (const CellResult& cell : results.cells) {
    if (cell.verdict == Verdict::known) known.insert(cell.repro);
    if (cell.verdict == Verdict::skipped) {
      ++omitted[cell.observation.left_out() ? name_of(cell.observation.cause) : "unrunnable"];
    } else if (cell.verdict != Verdict::error) {
      ++ran;
    }
  }
  const RunStart& start = results.start;
  std::ostringstream text;
  text << ran << " cells ran on " << counted(start.gpus.size(), "GPU") << " in " << std::fixed
       << std::setprecision(1) << results.end.value_or(RunEnd{}).seconds << " s, driver "
       << start.driver.name() << "; known bugs: " << known.size();
  for (const char* separator = "; cells left out: "; const auto& [reason, count] : omitted) {
    text << std::exchange(separator, ", ") << count << ' ' << reason;
  }
  return text.str();
}

int answer(int status, const std::string& text) {
  constexpr std::array words{"OK: ", "FAILED: ", "ERROR: "};
  std::cout << words.at(status) << one_line(text) << '\n' << std::flush;
  return status;
}

int conclude(const Results& results) {
  const RunEnd end = results.end.value_or(RunEnd{});
  if (!end.problem.empty()) return answer(end.status, end.problem);
  std::vector<std::string> parts = end.findings;
  if (const std::string failures = describe_failures(results); !failures.empty())
    parts.push_back(failures);
  parts.push_back(describe_coverage(results));
  parts.insert(parts.end(), end.notes.begin(), end.notes.end());
  std::string line;
  for (const std::string& part : parts) line += (line.empty() ? "" : "; ") + part;
  return answer(end.status, line);
}

std::string describe_progress(const fs::path& file) {
  try {
    const Results results = read_results(file);
    const std::string failures = describe_failures(results);
    return "after " + std::to_string(results.cells.size()) + " of " +
           std::to_string(results.start.planned) + " cells" + (failures.empty() ? "" : "; ") +
           failures;
  } catch (const std::exception&) {
    return "before the first cell";
  }
}

}  // namespace

int run_health(RunOptions options, int deadline_seconds) {
  options.require_gpu = true;
  options.leave_out = leave_out;
  // The results so far say how far a run got that missed its deadline.
  const Descriptor unnamed = Descriptor::in_memory();
  if (options.results.empty())
    options.results = "/proc/self/fd/" + std::to_string(unnamed.number());
  // A driver that hangs must leave time for its diagnosis.
  const int for_driver = std::max(1, deadline_seconds * 4 / 5);
  setenv("CUDA_REPROS_DRIVER_DEADLINE", std::to_string(for_driver).c_str(), 0);

  auto run = std::async(std::launch::async, run_pack, options);
  if (run.wait_for(std::chrono::seconds(deadline_seconds)) == std::future_status::timeout) {
    // The workers die with this process.
    std::_Exit(answer(2, "the deadline of " + std::to_string(deadline_seconds) + " s passed " +
                             describe_progress(options.results)));
  }
  try {
    return conclude(run.get());
  } catch (const std::exception& error) {
    return answer(2, error.what());
  }
}

}  // namespace repro
