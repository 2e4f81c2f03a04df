#include "run/baseline.hpp"

#include <algorithm>
#include <set>

#include "system/error.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

// Why these results cannot vouch for a run of these cells; empty if they can.
std::string defect_of(const Results& baseline, const std::vector<Cell>& cells,
                      const Machine& machine) {
  if (!baseline.end) return "is incomplete: its run did not finish";
  if (!baseline.end->problem.empty())
    return "comes from a run that could not test: " + baseline.end->problem;
  if (baseline.cells.size() < baseline.start.planned)
    return "is incomplete: some of its cells are missing";
  if (baseline.start.gpus.empty() && !machine.gpus.empty() &&
      std::ranges::any_of(cells, &Cell::needs_gpu)) {
    return "comes from a run with no GPU, so it would check nothing on this one";
  }
  std::set<std::string> ids;
  for (const CellResult& cell : baseline.cells) ids.insert(cell.id);
  const std::size_t lacking =
      std::ranges::count_if(cells, [&](const Cell& cell) { return !ids.contains(cell.id); });
  if (lacking == cells.size())
    return "has no cell in common with this run; use the same pack for both";
  // A pack of a later release has a few cells more. One built with --only has most of them fewer.
  if (lacking > (baseline.start.filtered ? 0 : cells.size() / 2)) {
    return "comes from a filtered run or a smaller pack, and lacks " + counted(lacking, "cell") +
           " of this run; filter both alike";
  }
  return {};
}

}  // namespace

Baseline::Baseline(const RunOptions& options, const std::vector<Cell>& cells,
                   const Machine& machine) {
  if (options.baseline.empty()) return;
  const std::string name = "the baseline " + options.baseline.string() + ' ';
  std::error_code absent;
  if (fs::equivalent(options.baseline, options.results, absent)) {
    throw Error(name + "is also where the results would go; copy it first");
  }
  const Results baseline = read_results(options.baseline);
  if (const auto defect = defect_of(baseline, cells, machine); !defect.empty())
    throw Error(name + defect);
  for (const CellResult& cell : baseline.cells) conduct_[{cell.id, cell.gpu}] = conduct_of(cell);
  for (const auto& [then, now] : pair_gpus(baseline.start.gpus, machine.gpus)) {
    if (then != nullptr && now != nullptr) index_then_[now->index] = then->index;
  }
  gpus_ = options.no_gpu ? 0 : baseline.start.gpus.size();
}

const Conduct* Baseline::recall(const CellResult& cell) const {
  if (!index_then_.contains(cell.gpu)) return nullptr;
  const auto found = conduct_.find({cell.id, index_then_.at(cell.gpu)});
  return found != conduct_.end() ? &found->second : nullptr;
}

std::string Baseline::note_on_unchecked(const std::vector<CellResult>& cells) const {
  const auto unchecked = std::ranges::count_if(cells, [&](const CellResult& cell) {
    const Conduct* past = recall(cell);
    return cell.observation.ran() && (past == nullptr || !past->ran());
  });
  if (conduct_.empty() || unchecked == 0) return {};
  return "the baseline has no result for " + counted(unchecked, "cell") + " that ran now";
}

}  // namespace repro
