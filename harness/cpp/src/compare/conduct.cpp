#include "compare/conduct.hpp"

#include <algorithm>
#include <set>

namespace repro {
namespace {

bool fails_otherwise(const Conduct& was, const Conduct& now, bool by_value) {
  const bool was_known = was.verdict == Verdict::known;
  if (was_known != (now.verdict == Verdict::known)) return was_known;
  std::set<std::string> unsteady;
  for (const Conduct* side : {&was, &now}) {
    for (const Failure& failure : side->failures) {
      if (failure.varies) unsteady.insert(failure.check);
    }
  }
  const auto evidence = [&](const Conduct& conduct) {
    std::set<std::pair<std::string, std::string>> seen;
    for (const Failure& failure : conduct.failures) {
      const bool counts = (by_value || !was_known) && !unsteady.contains(failure.check);
      seen.emplace(failure.check, counts ? failure.got : "");
    }
    return seen;
  };
  return evidence(was) != evidence(now);
}

}  // namespace

Conduct conduct_of(const CellResult& cell) {
  Conduct conduct{cell.verdict, {}, cell.fails_run};
  for (const Failure& failure : cell.observation.failures) {
    conduct.failures.push_back({failure.check, failure.got, "", "", failure.varies});
  }
  return conduct;
}

Move move_between(const Conduct* was, const Conduct* now, bool by_value) {
  const bool had_run = was != nullptr && was->ran();
  if (now == nullptr || now->verdict == Verdict::skipped)
    return had_run ? Move::vanished : Move::none;
  if (now->verdict == Verdict::error) {
    return was != nullptr && was->verdict == Verdict::error ? Move::none : Move::newly_in_error;
  }
  if (!had_run) return now->fails_run && !now->passed() ? Move::newly_failing : Move::newly_tested;
  if (was->verdict == Verdict::flaky || now->verdict == Verdict::flaky) {
    return was->verdict == now->verdict ? Move::none : Move::changed;
  }
  if (was->passed()) return now->passed() ? Move::none : Move::newly_failing;
  if (now->passed()) return Move::newly_fixed;
  return fails_otherwise(*was, *now, by_value) ? Move::changed : Move::none;
}

bool is_worse(const Conduct* was, const Conduct& now) {
  if (was == nullptr || !was->ran() || now.passed()) return false;
  const Move move = move_between(was, &now);
  return move == Move::newly_failing || move == Move::changed ||
         (move == Move::vanished && !was->may_be_skipped);
}

std::vector<GpuPair> pair_gpus(const std::vector<GpuInfo>& before,
                               const std::vector<GpuInfo>& after) {
  std::vector<const GpuInfo*> unpaired;
  unpaired.reserve(after.size());
  for (const GpuInfo& gpu : after) unpaired.push_back(&gpu);
  const auto take = [&](auto suits) -> const GpuInfo* {
    const auto found = std::ranges::find_if(unpaired, suits);
    if (found == unpaired.end()) return nullptr;
    const GpuInfo* gpu = *found;
    unpaired.erase(found);
    return gpu;
  };
  std::vector<GpuPair> pairs;
  pairs.reserve(before.size() + after.size());
  for (const GpuInfo& gpu : before) {
    pairs.emplace_back(&gpu, take([&](const GpuInfo* other) { return other->uuid == gpu.uuid; }));
  }
  for (auto& [then, now] : pairs) {
    if (now == nullptr) now = take([](const GpuInfo*) { return true; });
  }
  for (const GpuInfo* gpu : unpaired) pairs.emplace_back(nullptr, gpu);
  return pairs;
}

}  // namespace repro
