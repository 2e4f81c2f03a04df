#include "judge/verdict.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "judge/fixes.hpp"
#include "model/json.hpp"

namespace repro {
namespace {

using Ruling = std::pair<Verdict, std::string>;

// The first layer that speaks of this cell; else the last one that knows of any failure.
const Expectation& layer_for(const Expectations& expectations, const CellResult& cell,
                             const Point& point) {
  static const Expectation nothing_known;
  const Expectation* chosen = &nothing_known;
  if (const auto layers = expectations.find(cell.repro); layers != expectations.end()) {
    for (const Layer& file : layers->second) {
      const Expectation& layer = cell.interpreted() ? file.for_interpreted(point) : file.measured;
      if (layer.measured_at(point) || layer.fails_at(point)) return layer;
      if (!layer.fails.empty()) chosen = &layer;
    }
  }
  return *chosen;
}

bool passed_when_last_measured(const Expectation& expectation, const Point& point) {
  const auto newest = expectation.newest_measured_before(point);
  if (!newest) return false;
  if (expectation.measured_at(*newest)) return !expectation.fails_at(*newest);
  // Under other flags or another host compiler, only a version that passed everywhere counts.
  const Point versions = keep_axes(*newest, {"shape", "compiler", "route", "target", "toolkit",
                                             "driver", "driver_release", "tool_version"});
  return expectation.measured_at(versions) && !expectation.fails_at(versions);
}

// Whether the same check failing is signature enough, whatever it gave.
bool may_differ(const Failure& failure, const CellResult& cell, const Expectation& expectation,
                const Point& point) {
  if (!failure.of_build()) return cell.device_dependent;
  const auto unmeasured = [&](const char* axis) {
    return !expectation.measured.empty() && !expectation.measured_at(keep_axes(point, {axis}));
  };
  // A message may name the architecture. Those of the GPU's back ends owe nothing to the host.
  const bool in_back_end = failure.check == "build/nvvm" || failure.check == "build/ptxas";
  return unmeasured("target") || (unmeasured("host") && !in_back_end);
}

// Empty where the failure may be the known bug.
std::string why_it_should_pass(const CellResult& cell, const Expectation& expectation,
                               const Point& point, const Judgement& facts) {
  if (facts.expected_to_fail) return "";
  if (cell.is_control) return "the control fails";
  if (facts.measured) return "it should pass here";
  if (!expectation.fails_at(keep_axes(point, {"shape"}))) return "it has no known failure";
  if (passed_when_last_measured(expectation, point)) {
    return "it passed on the newest version measured";
  }
  return seen_fixed(expectation, point) ? "this version was seen to have the fix" : "";
}

Ruling rule_on_failure(const CellResult& cell, const Observation* control,
                       const Expectation& expectation, const Point& point, const Judgement& facts) {
  if (const std::string reason = why_it_should_pass(cell, expectation, point, facts);
      !reason.empty()) {
    return {Verdict::regressed, reason};
  }
  const auto& failures = cell.observation.failures;
  for (const std::size_t position : facts.unexplained) {
    if (!may_differ(failures[position], cell, expectation, point) ||
        !expectation.explains(failures[position], Likeness::same_check)) {
      return {Verdict::changed, "no known signature matches '" + failures[position].check + "'"};
    }
  }
  if (control != nullptr && control->status == Outcome::fail) {
    return {Verdict::changed, "its control fails too"};
  }
  // The control of a failed build need only build, and it has not failed.
  // Where no honest control exists, the very values that were recorded must do.
  const bool as_recorded = facts.unexplained.empty() && facts.varying.empty();
  const bool confirmed = (control != nullptr && control->status == Outcome::pass) ||
                         failures.front().of_build() || (cell.control.empty() && as_recorded);
  if (!facts.expected_to_fail && !confirmed) {
    if (cell.interpreted() && control != nullptr && control->status == Outcome::skipped) {
      return {Verdict::skipped, "its control was refused: " + control->reason};
    }
    return {Verdict::changed, "it is unmeasured here, and no control has passed"};
  }
  return {Verdict::known, facts.measured ? "" : "newly seen"};
}

}  // namespace

Judgement judge(const CellResult& cell, const Observation* control,
                const Expectations& expectations) {
  const Point point = point_of(cell);
  const Expectation& expectation = layer_for(expectations, cell, point);
  const Observation& seen = cell.observation;
  Judgement result;
  result.measured = expectation.measured_at(point);
  result.expected_to_fail = !cell.is_control && expectation.fails_at(point);
  for (std::size_t position = 0; position < seen.failures.size(); ++position) {
    if (!expectation.explains(seen.failures[position], Likeness::same_result)) {
      result.unexplained.push_back(position);
    } else if (!expectation.explains(seen.failures[position], Likeness::same_literal)) {
      result.varying.push_back(position);
    }
  }

  Ruling ruling{Verdict::error, seen.reason};
  if (seen.status == Outcome::skipped) {
    ruling.first = Verdict::skipped;
  } else if (seen.status == Outcome::fail && !seen.failures.empty()) {
    ruling = rule_on_failure(cell, control, expectation, point, result);
    const bool is_finding = ruling.first == Verdict::regressed || ruling.first == Verdict::changed;
    if (is_finding && !result.measured && !cell.is_control) {
      ruling.second +=
          "; this set-up was never measured: if it is sound, record the results with "
          "`cuda-repros expect`";
    }
  } else if (seen.status == Outcome::pass && seen.checks == 0) {
    ruling.second = "the test made no check";
  } else if (seen.status == Outcome::pass && result.measured && result.expected_to_fail) {
    ruling = {Verdict::fixed,
              cell.interpreted() ? "this code was seen failing" : "it was measured failing here"};
  } else if (seen.status == Outcome::pass) {
    ruling.first = Verdict::pass;
  }
  std::tie(result.verdict, result.reason) = ruling;
  result.newly_seen = result.verdict == Verdict::known && !result.measured;
  return result;
}

std::string judge_json(const std::string& request) {
  const Json given = Json::parse(request);
  const Expectations expectations = parse_expectations(given.at("expectations"));
  const std::vector<CellResult> cells = given.at("cells");
  std::map<std::pair<std::string, int>, const Observation*> controls;
  for (const CellResult& cell : cells) {
    if (cell.is_control) controls[{cell.id, cell.gpu}] = &cell.observation;
  }
  Json answers = Json::array();
  for (const CellResult& cell : cells) {
    const Judgement result = judge(cell, controls[{cell.control, cell.gpu}], expectations);
    answers.push_back({{"verdict", name_of(result.verdict)},
                       {"reason", result.reason},
                       {"newly_seen", result.newly_seen},
                       {"measured", result.measured},
                       {"expected_to_fail", result.expected_to_fail},
                       {"unexplained", result.unexplained}});
  }
  return to_line(answers);
}

}  // namespace repro
