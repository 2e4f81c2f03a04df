#include "run/ledger.hpp"

#include <algorithm>
#include <map>

#include "gpu/tools.hpp"
#include "judge/verdict.hpp"
#include "system/error.hpp"

namespace repro {
namespace {

Entry entry_for(const Cell& cell, const GpuInfo* gpu, const DriverInfo& driver) {
  Entry entry{&cell, gpu, {}, false, nullptr, {}, {}};
  static_cast<Identity&>(entry.result) = cell;
  entry.result.target = "none";
  if (gpu != nullptr) {
    entry.result.gpu = gpu->index;
    entry.result.target = gpu->target;
    entry.result.driver = driver.cuda;
    entry.result.driver_release = driver.release;
  }
  return entry;
}

// The order of the GPUs can change between runs. A replaced GPU is held to its predecessor.
int index_in_baseline(const GpuInfo& gpu, const std::vector<GpuInfo>& before) {
  if (std::ranges::count(before, gpu.uuid, &GpuInfo::uuid) != 1) return gpu.index;
  return std::ranges::find(before, gpu.uuid, &GpuInfo::uuid)->index;
}

bool same_checks_fail(const Observation& first, const Observation& second) {
  return first.status == second.status &&
         std::ranges::equal(first.failures, second.failures, {}, &Failure::check, &Failure::check);
}

std::string describe(const Observation& seen) {
  if (seen.status == Outcome::pass) return "it passed";
  if (seen.failures.empty()) return seen.reason;
  return "'" + seen.failures.front().check + "' gave " + seen.failures.front().got;
}

}  // namespace

Ledger::Ledger(const std::vector<Cell>& cells, const Machine& machine,
               const Expectations& expectations, const std::optional<Results>& baseline,
               bool strict, const ResultsWriter& writer)
    : expectations_(&expectations), writer_(&writer), strict_(strict) {
  for (const Cell& cell : cells) {
    if (!cell.needs_gpu() || machine.gpus.empty()) {
      entries_.push_back(entry_for(cell, nullptr, machine.driver));
      continue;
    }
    for (const GpuInfo& gpu : machine.gpus)
      entries_.push_back(entry_for(cell, &gpu, machine.driver));
  }
  std::map<std::pair<std::string, int>, Entry*> controls;
  for (Entry& entry : entries_) {
    if (entry.cell->is_control) controls[{entry.cell->id, entry.result.gpu}] = &entry;
  }
  for (Entry& entry : entries_) {
    entry.control = controls[{entry.cell->control, entry.result.gpu}];
    if (entry.control != nullptr) entry.control->controlled.push_back(&entry);
  }
  if (baseline) {
    std::map<std::pair<std::string, int>, Outcome> outcomes;
    for (const CellResult& cell : baseline->cells) {
      outcomes[{cell.id, cell.gpu}] = cell.observation.status;
    }
    for (Entry& entry : entries_) {
      const int gpu =
          entry.gpu != nullptr ? index_in_baseline(*entry.gpu, baseline->start.gpus) : no_gpu;
      const auto before = outcomes.find({entry.cell->id, gpu});
      if (before != outcomes.end()) entry.in_baseline = before->second;
    }
  }
}

void Ledger::record(const Unit& unit, const Observation& observation,
                    const std::string& tool_version) {
  const std::scoped_lock lock(mutex_);
  for (Entry* entry : unit) {
    entry->result.observation = observation;
    // A tool that never worked here is skipped; one that an upgrade broke must not be.
    if (observation.reason.find(failed_canary) != std::string::npos &&
        (entry->in_baseline == Outcome::pass || entry->in_baseline == Outcome::fail)) {
      entry->result.observation =
          Observation::error(observation.reason + "; it worked in the baseline");
    }
    entry->result.tool_version = tool_version;
    entry->observed = true;
    settle(*entry);
    for (Entry* waiting : entry->controlled) {
      if (waiting->observed && waiting->result.observation.status == Outcome::fail)
        settle(*waiting);
    }
  }
}

void Ledger::record_repeat(const Unit& unit, const Observation& again) {
  const std::scoped_lock lock(mutex_);
  for (Entry* entry : unit) {
    CellResult& result = entry->result;
    CellResult repeat = result;
    repeat.observation = again;
    const Observation* control =
        entry->control != nullptr ? &entry->control->result.observation : nullptr;
    const bool now_known = judge(repeat, control, *expectations_).verdict == Verdict::known &&
                           result.verdict != Verdict::known;
    if (same_checks_fail(result.observation, again) && !now_known) continue;
    // A machine that broke down in the meantime says nothing of whether the first result repeats.
    if (again.status == Outcome::error) continue;
    result.verdict = Verdict::flaky;
    result.reason = "at first " + describe(result.observation) + "; alone, " + describe(again);
    result.newly_seen = false;
    result.fails_run = true;
    writer_->write(result);
  }
}

void Ledger::settle(Entry& entry) {
  CellResult& result = entry.result;
  const bool controlled = entry.control != nullptr && entry.control->observed;
  const Judgement judgement =
      judge(result, controlled ? &entry.control->result.observation : nullptr, *expectations_);
  result.verdict = judgement.verdict;
  result.reason = judgement.reason;
  result.newly_seen = judgement.newly_seen;
  result.fails_run = result.verdict == Verdict::regressed || result.verdict == Verdict::changed ||
                     result.verdict == Verdict::error ||
                     (strict_ && result.verdict == Verdict::fixed);
  if (result.verdict == Verdict::known && entry.in_baseline == Outcome::pass) {
    result.fails_run = true;
    result.reason = "it passed in the baseline";
  }
  writer_->write(result);
}

}  // namespace repro
