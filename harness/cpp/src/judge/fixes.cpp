#include "judge/fixes.hpp"

#include <algorithm>

namespace repro {
namespace {

// A pass counts only in a setting that shows the bug: dropping an architecture fixes nothing.
bool share_a_setting(const Conditions& box, const Conditions& rule) {
  return std::ranges::all_of(rule.names, [&](const auto& condition) {
    const auto values = box.names.find(condition.first);
    return values == box.names.end() ||
           std::ranges::find_first_of(values->second, condition.second) != values->second.end();
  });
}

void add_ranges(std::vector<Range>& ranges, const Conditions& conditions, const char* axis) {
  if (const auto found = conditions.versions.find(axis); found != conditions.versions.end()) {
    ranges.insert(ranges.end(), found->second.begin(), found->second.end());
  }
}

// Bugs come back, so a version between a measured pass and a measured failure may have one.
bool follows_a_fix(const Version& version, const std::vector<Range>& failing,
                   const std::vector<Range>& measured) {
  const Range* below = nullptr;
  const Range* above = nullptr;
  for (const Range& range : measured) {
    if (range.start <= version && (below == nullptr || range.start > below->start)) below = &range;
    if (range.below > version && (above == nullptr || range.below < above->below)) above = &range;
  }
  if (below == nullptr) return false;
  const auto failed_earlier = [&](const Range& range) { return range.below <= below->start; };
  const auto fails_nearby = [&](const Range& range) {
    return range.below > below->start && (above == nullptr || range.start < above->below);
  };
  return std::ranges::any_of(failing, failed_earlier) &&
         std::ranges::none_of(failing, fails_nearby);
}

}  // namespace

bool seen_fixed(const Expectation& expectation, const Point& point) {
  const Point lane = keep_axes(point, {"shape", "compiler", "route"});
  const Point code = keep_axes(point, {"shape", "compiler"});
  const auto axes = {"toolkit", "driver", "driver_release", "tool_version"};
  Point versions = keep_axes(point, axes);
  versions.insert(lane.begin(), lane.end());
  if (expectation.fails_at(versions)) return false;
  return std::ranges::any_of(axes, [&](const char* axis) {
    std::vector<Range> failing;
    std::vector<Range> measured;
    for (const Conditions& rule : expectation.fails) {
      if (!rule.admit(lane)) continue;
      add_ranges(failing, rule, axis);
      for (const Conditions& box : expectation.measured) {
        if (box.admit(code) && share_a_setting(box, rule)) add_ranges(measured, box, axis);
      }
    }
    return follows_a_fix(parse_version(point.at(axis)), failing, measured);
  });
}

}  // namespace repro
