#include "run/interpreting.hpp"

#include <algorithm>
#include <set>

#include "system/error.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

void require_architectures(const Pack& pack, const std::vector<std::string>& wanted) {
  std::set<std::string> held;
  for (const Cell& cell : pack.cells) {
    if (cell.interpreted()) held.insert(cell.arch);
  }
  for (const std::string& arch : wanted) {
    if (held.contains(arch)) continue;
    throw Error("the pack has nothing to interpret for " + arch +
                (held.empty() ? "" : ", only for " + some_of(held, held.size())));
  }
}

// An interpreted cell has the `runs_on` and `drivers` of the `sass` cell with the same code.
bool a_gpu_runs_its_code(const Cell& cell, const Machine& machine) {
  return cell.drivers.contains(parse_version(machine.driver.cuda)) &&
         std::ranges::any_of(machine.gpus, [&](const GpuInfo& gpu) {
           return cell.runs_on[0] <= gpu.capability && gpu.capability <= cell.runs_on[1];
         });
}

}  // namespace

void choose_interpreted(Pack& pack, const RunOptions& options, const Machine& machine) {
  const auto& wanted = options.architectures;
  require_architectures(pack, wanted);
  // Hardware with a broken driver, or a GPU that is required and missing, gets no stand-in.
  const bool takes_all = options.interpret || !(machine.hardware || options.demands_gpu());
  std::erase_if(pack.cells, [&](const Cell& cell) {
    if (!cell.interpreted()) return false;
    if (!wanted.empty()) return std::ranges::count(wanted, cell.arch) == 0;
    return !takes_all &&
           (cell.standby || machine.gpus.empty() || a_gpu_runs_its_code(cell, machine));
  });
}

std::string why_nothing_was_interpreted(const std::vector<Entry>& entries) {
  std::string reason;
  for (const Entry& entry : entries) {
    const Cell& cell = *entry.cell;
    if (cell.interpreted()) {
      if (entry.result.observation.ran()) return {};
      reason = entry.result.observation.reason;
    } else if (reason.empty() && cell.kind == Kind::kernel && cell.tool.empty() &&
               !cell.image.empty()) {
      reason = "the interpreter does not know " + cell.arch + ", or the matrix has no SASS";
    }
  }
  return reason.empty() ? "" : "no kernel ran in the interpreter (" + reason + ')';
}

}  // namespace repro
