#include "ctest/commands.hpp"

#include <sys/file.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "ctest/invocation.hpp"
#include "memory/store.hpp"
#include "model/pack.hpp"
#include "run/details.hpp"
#include "run/summary.hpp"
#include "system/error.hpp"

namespace repro {
namespace {

constexpr int skip_status = 77;

// In the invocation's folder, beside the results of repros that ran by themselves. No id has a dot.
constexpr const char* shared_results = "fixture.all.jsonl";
constexpr const char* refusal = "refusal";  // CTest shows it only with --output-on-failure.
constexpr const char* a_test_failed = "failed";

fs::path latest_in_pack() { return pack_folder() / "results.jsonl"; }

// `fleet merge` reads the folder of whole runs, where a filtered one could hide a finding.
fs::path latest_of_node(bool filtered) {
  const fs::path name = node_file(node_name()).filename().replace_extension(".jsonl");
  return state_folder() / (filtered ? "filtered" : "nodes") / name;
}

// CTest's own list of failed tests is in the pack, where it may be another node's.
std::vector<std::string> failed_on_this_node(const std::map<std::string, About>& repros) {
  std::set<std::string> failed;
  for (const bool filtered : {false, true}) {
    if (std::error_code absent; !fs::exists(latest_of_node(filtered), absent)) continue;
    const Results last = read_results(latest_of_node(filtered));
    for (const CellResult& cell : last.cells) {
      if (cell.fails_run && repros.contains(cell.repro)) failed.insert(cell.repro);
    }
  }
  return {failed.begin(), failed.end()};
}

bool can_be_baseline(const Results& results) {
  const auto by_choice = [](const CellResult& cell) { return cell.observation.left_out(); };
  const bool under_mps = std::ranges::any_of(results.start.gpus, &GpuInfo::mps);
  return results.end && results.end->status == 0 && !results.start.filtered &&
         (under_mps || std::ranges::none_of(results.cells, by_choice));
}

Results run_into(const char* name, RunOptions options, std::optional<Pack> opened = {}) {
  const fs::path folder = invocation_folder();
  // Under `ctest -j`, runs would meet on an exclusive GPU or in the debugger.
  const auto turn = Descriptor::create(folder / "lock");
  flock(turn.number(), LOCK_EX);
  options.results = folder / name;
  try {
    return run_opened_pack(opened ? std::move(*opened) : open_pack(), options);
  } catch (const std::exception& error) {
    replace_file(folder / refusal, error.what());
    throw;
  }
}

// Prints what is wrong with the machine as a whole, and returns the status for that.
int judge_machine(const RunEnd& end) {
  for (const std::string& finding : end.findings) std::cout << finding << '\n';
  if (!end.problem.empty()) std::cout << end.problem << '\n';
  return !end.problem.empty() ? 2 : end.findings.empty() ? 0 : 1;
}

int noting_failure(int status) {
  if (status != 0) Descriptor::create(invocation_folder() / a_test_failed);
  return status;
}

void add_new(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  for (const std::string& line : more) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
}

void join(Results& whole, const Results& part) {
  whole.start.planned += part.start.planned;
  whole.start.repros.insert(part.start.repros.begin(), part.start.repros.end());
  whole.start.filtered = true;
  whole.cells.insert(whole.cells.end(), part.cells.begin(), part.cells.end());
  if (!whole.end || !part.end) {
    whole.end.reset();
    return;
  }
  whole.end->status = std::max(whole.end->status, part.end->status);
  whole.end->seconds += part.end->seconds;
  if (whole.end->problem.empty()) whole.end->problem = part.end->problem;
  whole.end->acceptable |= part.end->acceptable;
  add_new(whole.end->findings, part.end->findings);
  add_new(whole.end->notes, part.end->notes);
}

Results gather(const fs::path& folder) {
  if (fs::exists(folder / refusal)) throw Error(read_file(folder / refusal));
  std::vector<fs::path> parts;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".jsonl") parts.push_back(entry.path());
  }
  if (parts.empty()) throw Error("no test ran: does the filter match a repro or a label?");
  std::ranges::sort(parts, {}, [](const fs::path& part) { return fs::last_write_time(part); });
  Results whole = read_results(parts.front());
  for (std::size_t index = 1; index < parts.size(); ++index)
    join(whole, read_results(parts[index]));
  const auto ran = [](const CellResult& cell) { return cell.observation.ran(); };
  if (whole.end && whole.end->status == 0 && std::ranges::none_of(whole.cells, ran)) {
    whole.end->status = 2;
    whole.end->problem = "no cell could run, so nothing was tested";
  }
  return whole;
}

// Returns where they are. The copy in the pack is a convenience: other nodes may replace it.
std::string keep(const Results& results, const fs::path& draft) {
  const ResultsWriter writer(draft, false);
  writer.write(results.start);
  for (const CellResult& cell : results.cells) writer.write(cell);
  if (results.end) writer.write(*results.end);
  std::string kept = "not kept, as neither the pack nor XDG_STATE_HOME can be written";
  for (const fs::path& file : {latest_in_pack(), latest_of_node(results.start.filtered)}) {
    try {
      if (!may_hold_results(file)) continue;
      fs::create_directories(file.parent_path());
      replace_file(file, read_file(draft));
      kept = file;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): either may be read-only
    }
  }
  return kept;
}

}  // namespace

int ctest_begin() {
  if (ctest_only_lists()) return 0;
  try {
    const fs::path previous = pack_folder() / "results.previous.jsonl";
    if (can_be_baseline(read_results(latest_in_pack())) && may_hold_results(previous)) {
      fs::rename(latest_in_pack(), previous);
    }
    fs::remove(latest_in_pack());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): none, or a read-only pack
  }
  return 0;
}

int ctest_run(RunOptions options) {
  std::optional<Pack> pack;
  try {
    const auto& repros = pack.emplace(open_pack()).repros;
    options.only = ctest_reruns_failed() ? failed_on_this_node(repros) : selected_repros(repros);
    if (options.only.empty()) return 0;
    if (options.only.size() == repros.size()) options.only.clear();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run meets it again, and reports it
  }
  const Results results = run_into(shared_results, options, std::move(pack));
  return noting_failure(judge_machine(results.end.value_or(RunEnd{})));
}

int ctest_verdict(const std::string& repro, RunOptions options) {
  Results results;
  if (const fs::path shared = invocation_folder() / shared_results; fs::exists(shared)) {
    results = read_results(shared, repro);
  }
  if (!results.start.repros.contains(repro)) {
    options.only = {repro};
    options.may_skip_all = true;
    results = run_into((repro + ".jsonl").c_str(), options);
  }
  if (!results.end || results.cells.empty()) throw Error("the run is incomplete");
  std::cout << results.start.repros.at(repro).title << '\n';
  for (const CellResult& cell : results.cells) print_cell(std::cout, results.start, cell);
  if (const int status = judge_machine(*results.end); status != 0) return noting_failure(status);
  if (std::ranges::any_of(results.cells, &CellResult::fails_run)) return noting_failure(1);
  const auto skipped = [](const CellResult& cell) { return cell.verdict == Verdict::skipped; };
  return std::ranges::all_of(results.cells, skipped) ? skip_status : 0;
}

int ctest_summary(bool everything) {
  if (ctest_only_lists()) return 0;
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "invocation";
  fs::rename(invocation_folder(), folder);  // So it goes, however this ends.
  const Results results = gather(folder);
  print_summary(std::cout, results, everything);
  std::cout << "Results:  " << keep(results, scratch.path() / "results") << '\n';
  // CTest adds two lines of noise to a hook that fails, so it fails only where no test has.
  return fs::exists(folder / a_test_failed) ? 0 : results.end.value_or(RunEnd{}).status;
}

}  // namespace repro
