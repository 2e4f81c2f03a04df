#include "judge/expectation.hpp"

#include <algorithm>

#include "model/json.hpp"

namespace repro {
namespace {

std::vector<Conditions> parse_conditions(const Json& list) {
  std::vector<Conditions> parsed;
  for (const Json& axes : list) {
    Conditions& conditions = parsed.emplace_back();
    for (const auto& [axis, values] : axes.items()) {
      if (values.at(0).is_string()) {
        values.get_to(conditions.names[axis]);
      } else {
        values.get_to(conditions.versions[axis]);
      }
    }
  }
  return parsed;
}

Expectation parse_expectation(const Json& layer) {
  Expectation expectation{
      {}, parse_conditions(layer.at("fails")), parse_conditions(layer.at("measured"))};
  for (const Json& given : layer.at("signatures")) {
    Signature& signature = expectation.signatures.emplace_back();
    signature.check = given.at("check");
    if (given.contains("got")) signature.got = given.at("got").get<std::string>();
    if (given.contains("matches")) signature.matches.emplace(given.at("matches"));
  }
  return expectation;
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

bool any_admits(const std::vector<Conditions>& list, const Point& point) {
  return std::ranges::any_of(list, [&](const Conditions& one) { return one.admit(point); });
}

// The newest version in a range, to as many parts as the range was written with.
std::string last_of(const Range& range) {
  Version last = range.below;
  last.back() -= 1;
  std::string text;
  for (const int part : last) text += (text.empty() ? "" : ".") + std::to_string(part);
  return text;
}

}  // namespace

Point point_of(const CellResult& cell) {
  return {{"shape", cell.shape},
          {"compiler", cell.compiler},
          {"route", cell.interpreted() ? "sass" : cell.route},
          {"target", cell.interpreted() ? cell.arch : cell.target},
          {"arch", cell.arch},
          {"flags", cell.flags},
          {"host", cell.host},
          {"toolkit", cell.toolkit},
          {"driver", cell.driver},
          {"driver_release", cell.driver_release},
          {"tool_version", cell.tool_version}};
}

Point keep_axes(const Point& point, std::initializer_list<const char*> axes) {
  Point kept;
  for (const char* axis : axes) kept[axis] = point.at(axis);
  return kept;
}

bool Conditions::admit(const Point& point) const {
  for (const auto& [axis, allowed] : names) {
    const auto value = point.find(axis);
    if (value != point.end() && std::ranges::count(allowed, value->second) == 0) return false;
  }
  return std::ranges::all_of(versions, [&](const auto& condition) {
    const auto value = point.find(condition.first);
    if (value == point.end()) return true;
    const Version version = parse_version(value->second);
    return !version.empty() && std::ranges::any_of(condition.second, [&](const Range& range) {
      return range.contains(version);
    });
  });
}

bool Expectation::fails_at(const Point& point) const { return any_admits(fails, point); }

bool Expectation::measured_at(const Point& point) const {
  // A driver that hides its release goes by its CUDA version, unless releases are known to differ.
  const auto release = point.find("driver_release");
  const auto by_release = [](const Conditions& rule) {
    return rule.versions.contains("driver_release");
  };
  if (release == point.end() || !release->second.empty() ||
      std::ranges::any_of(fails, by_release)) {
    return any_admits(measured, point);
  }
  Point by_cuda_version = point;
  by_cuda_version.erase("driver_release");
  return any_admits(measured, by_cuda_version);
}

bool Expectation::explains(const Failure& failure, Likeness likeness) const {
  return std::ranges::any_of(signatures, [&](const Signature& signature) {
    if (signature.check != failure.check) return false;
    if (likeness == Likeness::same_check) return true;
    if (signature.got) return *signature.got == failure.got;
    if (likeness == Likeness::same_literal) return false;
    return !signature.matches || signature.matches->find_in(failure.got).has_value();
  });
}

std::optional<Point> Expectation::newest_measured_before(const Point& point) const {
  const Point lane = keep_axes(point, {"shape", "compiler", "route", "target"});
  Point moved = point;
  for (const char* axis : {"toolkit", "driver", "driver_release", "tool_version"}) {
    const Range* newest = nullptr;
    for (const Conditions& box : measured) {
      if (!box.versions.contains(axis) || !box.admit(lane)) continue;
      for (const Range& range : box.versions.at(axis)) {
        if (newest == nullptr || range.below > newest->below) newest = &range;
      }
    }
    if (newest != nullptr && parse_version(point.at(axis)) >= newest->below) {
      moved[axis] = last_of(*newest);
    }
  }
  return moved == point ? std::nullopt : std::optional(moved);
}

Layer::Layer(Expectation of_gpus, Expectation of_interpreter)
    : measured(std::move(of_gpus)), interpreted(std::move(of_interpreter)), both(measured) {
  append(both.signatures, interpreted.signatures);
  append(both.fails, interpreted.fails);
  append(both.measured, interpreted.measured);
  interpreted.signatures = both.signatures;
}

const Expectation& Layer::for_interpreted(const Point& point) const {
  if (measured.measured_at(point)) return measured;
  return interpreted.measured_at(point) ? interpreted : both;
}

Expectations parse_expectations(const Json& json) {
  Expectations expectations;
  for (const auto& [repro, layers] : json.items()) {
    try {
      for (const Json& layer : layers) {
        const auto interpreted = layer.find("interpreted");
        expectations[repro].emplace_back(
            parse_expectation(layer),
            interpreted != layer.end() ? parse_expectation(*interpreted) : Expectation{});
      }
    } catch (const Error& error) {
      throw Error("the expectation of " + repro + ": " + error.what());
    }
  }
  return expectations;
}

}  // namespace repro
