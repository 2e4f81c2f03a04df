#include "run/ctest.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "model/pack.hpp"
#include "run/summary.hpp"
#include "system/error.hpp"

namespace repro {
namespace {

constexpr int skip_status = 77;

fs::path results_path() { return pack_folder() / "results.jsonl"; }

// Why the fixture could not start, which CTest shows only with --output-on-failure.
fs::path refusal_path() { return pack_folder() / "refusal.txt"; }

// CTest calls its hooks even when it runs no test, and only its command line tells.
bool ctest_only_lists() {
  std::ifstream words("/proc/" + std::to_string(getppid()) + "/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    if (word == "-N" || word.starts_with("--show-only") || word == "--print-labels") return true;
  }
  return false;
}

}  // namespace

int ctest_begin() {
  if (ctest_only_lists()) return 0;
  if (fs::exists(results_path()))
    fs::rename(results_path(), pack_folder() / "results.previous.jsonl");
  fs::remove(refusal_path());
  return 0;
}

int ctest_run(RunOptions options) {
  options.results = results_path();
  try {
    const std::string problem = run_pack(options).end.value_or(RunEnd{}).problem;
    std::cout << problem << '\n';
    return problem.empty() ? 0 : 2;
  } catch (const std::exception& error) {
    Descriptor::create(refusal_path()).write(error.what());
    throw;
  }
}

int ctest_verdict(const std::string& repro) {
  const Results results = read_results(results_path(), repro);
  if (!results.end || results.cells.empty())
    throw Error("the run is incomplete, or left out " + repro);
  std::cout << results.start.repros.at(repro).title << '\n';
  for (const CellResult& cell : results.cells) print_cell(std::cout, results.start, cell);
  if (std::ranges::any_of(results.cells, &CellResult::fails_run)) return 1;
  const auto skipped = [](const CellResult& cell) { return cell.verdict == Verdict::skipped; };
  return std::ranges::all_of(results.cells, skipped) ? skip_status : 0;
}

int ctest_summary() {
  if (ctest_only_lists()) return 0;
  if (fs::exists(refusal_path())) throw Error(read_file(refusal_path()));
  if (!fs::exists(results_path()))
    throw Error("no test ran: does the filter match a repro or a label?");
  const Results results = read_results(results_path());
  std::cout << '\n';
  print_summary(std::cout, results);
  std::cout << "Results:  " << results_path().string() << '\n';
  return 0;
}

}  // namespace repro
