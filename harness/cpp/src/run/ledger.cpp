#include "run/ledger.hpp"

#include <algorithm>
#include <map>

#include "judge/verdict.hpp"

namespace repro {
namespace {

Entry entry_for(const Cell& cell, const GpuInfo* gpu, const DriverInfo& driver) {
  Entry entry{&cell, gpu, {}, false, nullptr, {}, nullptr, nullptr, false};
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

bool same_checks_fail(const Observation& first, const Observation& second) {
  return first.status == second.status &&
         std::ranges::equal(first.failures, second.failures, {}, &Failure::check, &Failure::check);
}

std::string describe(const Observation& seen) {
  if (seen.status == Outcome::pass) return "it passed";
  if (seen.failures.empty()) return seen.reason;
  return "'" + seen.failures.front().check + "' gave " + seen.failures.front().got;
}

// `then` ends the sentence "it passed ...".
void hold_to(const Conduct* past, const std::string& then, CellResult& result) {
  const Conduct now = conduct_of(result);
  if (!is_worse(past, now)) return;
  std::string reason = "it passed " + then;
  if (!now.ran()) {
    reason = "it ran " + then;
  } else if (!past->passed()) {
    const auto unlike_now = [&](const Failure& old) {
      return std::ranges::none_of(now.failures, [&](const Failure& failure) {
        return failure.check == old.check && failure.got == old.got;
      });
    };
    const auto old = std::ranges::find_if(past->failures, unlike_now);
    reason = old == past->failures.end() ? "it failed otherwise " + then
                                         : "'" + old->check + "' gave " + old->got + ' ' + then;
  }
  const bool says_more = result.verdict != Verdict::known || result.fails_run;
  result.reason = says_more ? reason + "; " + result.reason : reason;
  result.move = move_between(past, &now);
  result.fails_run = true;
}

void compare_with_past(Entry& entry) {
  CellResult& result = entry.result;
  result.move = Move::none;
  if (result.observation.left_out() || result.verdict == Verdict::error) return;
  const Conduct now = conduct_of(result);
  const Conduct* past = entry.in_baseline != nullptr ? entry.in_baseline : entry.remembered;
  if ((now.ran() && entry.had_got_worse && !result.fails_run) ||
      move_between(past, &now) == Move::newly_fixed) {
    result.move = Move::newly_fixed;
  } else if (now.ran() && (past == nullptr || !past->ran())) {
    result.move = Move::newly_tested;
  }
  if (!result.refused()) hold_to(entry.remembered, "here before", result);
  hold_to(entry.in_baseline, "in the baseline", result);
}

}  // namespace

Ledger::Ledger(const std::vector<Cell>& cells, const Machine& machine,
               const Expectations& expectations, bool strict, const ResultsWriter& writer)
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
}

void Ledger::record(const Unit& unit, const Observation& observation,
                    const std::string& tool_version) {
  const std::scoped_lock lock(mutex_);
  for (Entry* entry : unit) {
    entry->result.observation = observation;
    // A tool that never worked here is skipped; one that an upgrade broke must not be.
    if (observation.cause == Cause::broken_tool && entry->in_baseline != nullptr &&
        entry->in_baseline->ran()) {
      entry->result.observation =
          Observation::error(observation.reason + "; it worked in the baseline");
    }
    if (entry->cell->tool.empty() && !entry->cell->libraries.empty())
      entry->result.tool = fs::path(entry->cell->libraries.front()).filename();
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
    // The GPU at times reports a fault only after the checks have seen its damage.
    if (now_known && entry->cell->faults) {
      result.observation = again;
      settle(*entry);
      continue;
    }
    // A machine that broke down in the meantime says nothing of whether the first result repeats.
    if (again.status == Outcome::error) continue;
    result.verdict = Verdict::flaky;
    result.reason = "at first " + describe(result.observation) + "; alone, " + describe(again);
    result.newly_seen = false;
    result.move = entry->remembered != nullptr ? Move::changed : Move::newly_tested;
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
  for (const std::size_t position : judgement.varying) {
    result.observation.failures[position].varies = true;
  }
  compare_with_past(entry);
  writer_->write(result);
}

}  // namespace repro
