#include "run/summary.hpp"

#include <algorithm>
#include <iomanip>
#include <ranges>
#include <sstream>

#include "run/details.hpp"
#include "system/process.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

// With the line that CTest's hook adds, 20.
constexpr std::size_t screen_lines = 19;
constexpr std::size_t longest_value = 200;
constexpr std::size_t names_shown = 6;

using Lines = std::vector<std::string>;

template <class Test>
std::set<std::string> repros_where(const Results& results, Test test) {
  std::set<std::string> repros;
  for (const CellResult& cell : results.cells) {
    if (test(cell)) repros.insert(label_of(cell));
  }
  return repros;
}

Lines changes(const Results& results, std::size_t most_names) {
  Lines lines;
  if (results.end) {
    for (const std::string& finding : results.end->findings) lines.push_back("  Worse: " + finding);
  }
  const auto add = [&](const std::string& label, auto test) {
    if (const auto repros = repros_where(results, test); !repros.empty()) {
      lines.push_back("  " + label + ": " + some_of(repros, most_names));
    }
  };
  add("Passed, and now fails",
      [](const CellResult& cell) { return cell.move == Move::newly_failing; });
  add("Fails in another way", [](const CellResult& cell) { return cell.move == Move::changed; });
  add("Ran, and is now skipped",
      [](const CellResult& cell) { return cell.move == Move::vanished; });
  add("Fixed", [](const CellResult& cell) { return cell.move == Move::newly_fixed; });
  const auto is_old = [](const CellResult& cell) {
    return cell.observation.ran() && cell.move != Move::newly_tested;
  };
  const bool first_time = lines.empty() && std::ranges::none_of(results.cells, is_old);
  const auto new_cells = std::ranges::count(results.cells, Move::newly_tested, &CellResult::move);
  if (first_time)
    return new_cells == 0 ? lines
                          : Lines{
                                "Since last time: nothing to compare, as these cells are new to "
                                "this machine."};
  if (new_cells != 0) lines.push_back("  New here: " + counted(new_cells, "cell"));

  const RunStart& start = results.start;
  std::string heading = "Since last time";
  if (!start.last_driver.empty() && !start.gpus.empty() &&
      start.last_driver != start.driver.name()) {
    heading += " (driver " + start.last_driver + ", now " + start.driver.name() + ')';
  }
  lines.insert(lines.begin(), heading + (lines.empty() ? ": no change." : ":"));
  return lines;
}

// A line for each repro, and for each error; the first repro also gets its evidence.
Lines findings(const Results& results) {
  Lines lines;
  std::set<std::string> said;
  for (const CellResult& cell : results.cells) {
    const bool is_error = cell.verdict == Verdict::error;
    if (!cell.fails_run || !said.insert(is_error ? cell.reason : cell.repro).second) continue;
    const bool several = results.start.gpus.size() > 1 && cell.gpu != no_gpu;
    lines.push_back(name_of(cell.verdict) + ' ' + cell.id +
                    (several ? " on GPU " + std::to_string(cell.gpu) : "") + ": " + cell.reason);
    if (said.size() > 1) continue;
    for (const Failure& failure : cell.observation.failures | std::views::take(1)) {
      lines.push_back("    " + failure.check + " got:  " + failure.got.substr(0, longest_value));
      lines.push_back("    " + failure.check + " want: " + failure.want.substr(0, longest_value));
    }
    lines.push_back("    rerun: " + results.start.rerun + ' ' + shell_quote(cell.id));
  }
  return lines;
}

Lines known_bugs(const Results& results) {
  Lines lines;
  const auto known = repros_where(results, [](const CellResult& cell) {
    return cell.verdict == Verdict::known && !cell.interpreted();
  });
  const auto silent = std::ranges::count_if(known, [&](const std::string& repro) {
    return results.start.repros.at(repro).effect == "wrong-answer";
  });
  if (!known.empty()) {
    lines.push_back(
        "Known:    " + counted(known.size(), "bug") + ", " + std::to_string(silent) +
        " with wrong answers (--all or CUDA_REPROS_ALL=1 lists them, and what was skipped)");
  }
  if (const JitFaults faults = jit_faults(results); !faults.empty()) {
    lines.push_back("JIT:      the driver gets " + counted(faults.size(), "repro") +
                    " wrong from PTX, where the toolkit's SASS is right");
  }
  const auto fixed = repros_where(results, [](const CellResult& cell) {
    return cell.verdict == Verdict::fixed && cell.move != Move::newly_fixed;
  });
  if (!fixed.empty()) lines.push_back("Fixed:    " + some_of(fixed, names_shown));
  return lines;
}

Lines interpreted(const Results& results) {
  Architectures architectures;
  std::set<std::string> known;
  std::size_t ran = 0;
  std::size_t refused = 0;
  for (const CellResult& cell : results.cells) {
    if (!cell.interpreted()) continue;
    architectures.insert(cell.arch);
    if (cell.verdict == Verdict::known) known.insert(cell.repro);
    if (cell.refused()) {
      ++refused;
    } else if (cell.observation.ran()) {
      ++ran;
    }
  }
  if (architectures.empty()) return {};
  return {"Interpreted, not measured: " + counted(ran, "cell") + " for " +
          some_of(architectures, architectures.size()) + ", with " +
          counted(known.size(), "known bug") + "; " + std::to_string(refused) + " skipped"};
}

Lines machine(const RunStart& start) {
  Lines lines;
  std::map<std::string, int> models;
  for (const GpuInfo& gpu : start.gpus) {
    ++models[gpu.name + ", " + gpu.target + (gpu.watchdog ? ", with a watchdog" : "") +
             (gpu.mps ? ", under MPS" : "")];
  }
  std::string gpus = "GPUs:     ";
  for (const auto& [model, count] : models) gpus += std::to_string(count) + " x " + model + "; ";
  const DriverInfo& driver = start.driver;
  if (!driver.cuda.empty()) {
    lines.push_back(gpus + "driver " + (driver.release.empty() ? driver.library : driver.release) +
                    ", for CUDA " + driver.cuda);
  }
  std::map<Version, std::pair<std::string, Lines>> hosts;
  std::map<std::string, Lines> other_compilers;
  for (const CompilerInfo& compiler : start.compilers) {
    if (compiler.compiler != "nvcc") {
      other_compilers[compiler.compiler].push_back(compiler.toolkit);
      continue;
    }
    auto& [toolkit, names] = hosts[parse_version(compiler.toolkit)];
    toolkit = compiler.toolkit;
    if (std::ranges::count(names, compiler.host) == 0) names.push_back(compiler.host);
  }
  Lines toolkits;
  for (const auto& [version, used] : hosts)
    toolkits.push_back(used.first + " (" + some_of(used.second, 2) + ')');
  if (!toolkits.empty()) lines.push_back("Toolkits: " + some_of(toolkits, toolkits.size()));
  Lines others;
  for (const auto& [name, releases] : other_compilers)
    others.push_back(name + " (" + some_of(releases, 2) + ')');
  if (!others.empty())
    lines.push_back((toolkits.empty() ? "Toolkits: " : "          ") +
                    some_of(others, others.size()));
  return lines;
}

std::string counts(const Results& results) {
  std::map<Verdict, std::size_t> verdicts;
  for (const CellResult& cell : results.cells) ++verdicts[cell.verdict];
  std::ostringstream line;
  line << "Cells:    " << results.cells.size();
  for (const char* separator = ": "; const auto& [verdict, count] : verdicts) {
    line << std::exchange(separator, ", ") << count << ' ' << name_of(verdict);
  }
  if (results.end)
    line << " (" << std::fixed << std::setprecision(1) << results.end->seconds << " s)";
  return line.str();
}

std::string conclusion(const Results& results) {
  const auto& cells = results.cells;
  if (!results.end) {
    return "INCOMPLETE: the run ended after " + std::to_string(cells.size()) + " of " +
           counted(results.start.planned, "cell") + '.';
  }
  const RunEnd& end = *results.end;
  std::string line = "OK: all that ran is as expected.";
  if (end.status == 1) {
    const auto failing = std::ranges::count(cells, true, &CellResult::fails_run);
    line = failing == 0 ? "FAILED: this machine has got worse."
                        : "FAILED: findings in " + counted(failing, "cell") + '.';
    if (end.acceptable) line += " To live with what got worse: cuda-repros accept";
  } else if (end.status != 0) {
    line = "ERROR: " + (end.problem.empty() ? "some cells could not be judged" : end.problem) + '.';
  }
  const auto on_gpu = [](const CellResult& cell) {
    return cell.gpu != no_gpu && cell.observation.ran();
  };
  return std::ranges::any_of(cells, on_gpu) ? line : line + " NO GPU WAS TESTED.";
}

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

}  // namespace

void print_summary(std::ostream& out, const Results& results, bool everything) {
  Lines ending = known_bugs(results);
  append(ending, interpreted(results));
  append(ending, machine(results.start));
  ending.push_back(counts(results));
  for (const std::string& note : results.end.value_or(RunEnd{}).notes)
    ending.push_back("Note:     " + note + '.');
  ending.push_back(conclusion(results));

  Lines lines = changes(results, everything ? results.cells.size() : names_shown);
  if (everything) {
    print_details(out, results);
  } else {
    append(lines, findings(results));
    if (lines.size() + ending.size() > screen_lines) {
      lines.resize(screen_lines - std::min(ending.size() + 1, screen_lines));
      lines.emplace_back("... and more findings: --all or CUDA_REPROS_ALL=1 lists them.");
    }
  }
  append(lines, ending);
  for (const std::string& line : lines) out << one_line(line) << '\n';
}

}  // namespace repro
