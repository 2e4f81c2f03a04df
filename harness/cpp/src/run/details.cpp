#include "run/details.hpp"

#include <algorithm>
#include <sstream>

#include "system/process.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t findings_per_repro = 2;
constexpr std::size_t failures_per_cell = 5;
constexpr int detail_lines = 15;

void print_wrapped(std::ostream& out, const std::set<std::string>& words,
                   const std::string& indent) {
  std::string line = indent;
  for (const std::string& word : words) {
    if (line.size() > indent.size() && line.size() + word.size() >= line_width) {
      out << std::exchange(line, indent) << '\n';
    }
    line += (line.size() > indent.size() ? " " : "") + word;
  }
  out << line << '\n';
}

void print_known(std::ostream& out, const Results& results) {
  std::map<std::string, bool> newly_seen;
  for (const CellResult& cell : results.cells) {
    if (cell.verdict == Verdict::known && !cell.interpreted())
      newly_seen[cell.repro] |= cell.newly_seen;
  }
  if (newly_seen.empty()) return;
  out << "Known bugs present here: " << newly_seen.size()
      << " (* marks one newly seen in such a set-up)\n";
  std::set<std::string> loud;
  for (const auto& [repro, is_new] : newly_seen) {
    const About& about = results.start.repros.at(repro);
    const std::string name = repro + (is_new ? "*" : "");
    if (about.effect == "wrong-answer") {
      out << "  " << name << ": " << about.title << '\n';
    } else {
      loud.insert(name);
    }
  }
  if (!loud.empty()) {
    out << "  Not silent (crashes, faults, rejected code):\n";
    print_wrapped(out, loud, "    ");
  }
  out << '\n';
}

void print_interpreted(std::ostream& out, const Results& results) {
  std::map<std::string, Architectures> failing;
  for (const CellResult& cell : results.cells) {
    if (cell.verdict == Verdict::known && cell.interpreted()) failing[cell.repro].insert(cell.arch);
  }
  if (failing.empty()) return;
  out << "Known bugs that the interpreter shows: " << failing.size() << '\n';
  for (const auto& [repro, architectures] : failing) {
    out << "  " << repro << " on " << some_of(architectures, architectures.size()) << ": "
        << results.start.repros.at(repro).title << '\n';
  }
  out << '\n';
}

void print_jit_faults(std::ostream& out, const Results& results) {
  const auto toolkits = jit_faults(results);
  if (toolkits.empty()) return;
  out << "The toolkit's SASS is right, and the driver's JIT (CUDA " << results.start.driver.cuda
      << ") is at fault, in:\n";
  for (const auto& [repro, versions] : toolkits) {
    out << "  " << repro << ", built by";
    for (const std::string& version : versions) out << ' ' << version;
    out << '\n';
  }
  const std::string number = results.start.gpus.at(0).target.substr(3);
  out << "  Programs that ship only PTX for this GPU are exposed. Build them with SASS for it\n"
      << "  (-gencode arch=compute_" << number << ",code=sm_" << number
      << "); CUDA_DISABLE_PTX_JIT=1 makes those that lack it fail to load.\n\n";
}

void print_by_reason(std::ostream& out, const Results& results, Verdict verdict,
                     const char* heading) {
  std::map<std::string, std::pair<std::size_t, std::set<std::string>>> groups;
  for (const CellResult& cell : results.cells) {
    if (cell.verdict != verdict) continue;
    auto& [count, repros] = groups[cell.reason];
    ++count;
    repros.insert(label_of(cell));
  }
  if (groups.empty()) return;
  out << heading << '\n';
  for (const auto& [reason, group] : groups) {
    const auto& [count, repros] = group;
    out << "  " << counted(count, "cell") << " of "
        << (repros.size() == 1 ? *repros.begin() : counted(repros.size(), "repro")) << ": "
        << reason << '\n';
  }
  out << '\n';
}

void print_findings(std::ostream& out, const Results& results) {
  std::map<std::string, std::vector<const CellResult*>> findings;
  for (const CellResult& cell : results.cells) {
    if (cell.fails_run && cell.verdict != Verdict::error) findings[cell.repro].push_back(&cell);
  }
  for (const auto& [repro, cells] : findings) {
    out << repro << ": " << results.start.repros.at(repro).title << '\n';
    const std::size_t shown = std::min(cells.size(), findings_per_repro);
    for (std::size_t index = 0; index < shown; ++index)
      print_cell(out, results.start, *cells[index]);
    if (cells.size() > shown) out << "  and " << counted(cells.size() - shown, "more cell") << '\n';
    out << '\n';
  }
}

}  // namespace

std::string label_of(const CellResult& cell) {
  return cell.interpreted() ? cell.repro + " (interpreted)" : cell.repro;
}

JitFaults jit_faults(const Results& results) {
  const auto twin_key = [](const CellResult& cell) {
    return std::pair(cell.id.substr(0, cell.id.rfind('/')), cell.gpu);
  };
  std::set<std::pair<std::string, int>> right_as_sass;
  for (const CellResult& cell : results.cells) {
    if (cell.route == "sass" && cell.observation.status == Outcome::pass)
      right_as_sass.insert(twin_key(cell));
  }
  JitFaults toolkits;
  for (const CellResult& cell : results.cells) {
    if (cell.route == "jit" && cell.observation.status == Outcome::fail &&
        cell.verdict != Verdict::flaky && right_as_sass.contains(twin_key(cell))) {
      toolkits[cell.repro].insert(cell.toolkit);
    }
  }
  return toolkits;
}

void print_cell(std::ostream& out, const RunStart& start, const CellResult& cell) {
  out << "  " << name_of(cell.verdict) << ' ' << cell.id;
  if (start.gpus.size() > 1 && cell.gpu != no_gpu) out << " on GPU " << cell.gpu;
  out << (cell.reason.empty() ? "" : ": ") << cell.reason << '\n';
  const auto& failures = cell.observation.failures;
  for (std::size_t index = 0; index < std::min(failures.size(), failures_per_cell); ++index) {
    const Failure& failure = failures[index];
    out << "    " << failure.check << "\n      got:  " << failure.got
        << "\n      want: " << failure.want << '\n';
    std::istringstream detail(cell.fails_run && index == 0 ? failure.detail : "");
    std::string line;
    for (int shown = 0; shown < detail_lines && std::getline(detail, line); ++shown) {
      out << "      | " << line.substr(0, 2 * line_width) << '\n';
    }
  }
  if (failures.size() > failures_per_cell) {
    out << "    and " << counted(failures.size() - failures_per_cell, "more check") << '\n';
  }
  if (cell.fails_run) {
    out << "    built: " << cell.command << "\n    rerun: " << start.rerun << ' '
        << shell_quote(cell.id) << '\n';
  }
}

void print_details(std::ostream& out, const Results& results) {
  print_known(out, results);
  print_interpreted(out, results);
  print_jit_faults(out, results);
  print_by_reason(out, results, Verdict::fixed, "Fixed:");
  print_by_reason(out, results, Verdict::skipped, "Not run:");
  print_findings(out, results);
  print_by_reason(out, results, Verdict::error, "Errors:");
}

}  // namespace repro
