#include "program/oracle.hpp"

#include <array>

#include "model/json.hpp"

namespace repro {
namespace {

std::string ending_of(const Execution& execution) {
  constexpr std::array signals{"HUP",  "INT",    "QUIT", "ILL",  "TRAP", "ABRT", "BUS",
                               "FPE",  "KILL",   "USR1", "SEGV", "USR2", "PIPE", "ALRM",
                               "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN",
                               "TTOU", "URG",    "XCPU", "XFSZ"};
  if (!execution.status) return "did not end before the deadline";
  const auto signal = static_cast<std::size_t>(*execution.status - 129);
  return signal < signals.size() ? std::string("ended by SIG") + signals.at(signal)
                                 : "exit status " + std::to_string(*execution.status);
}

std::string complaint_of(const Observation& canary) {
  if (!canary.execution) return canary.reason;
  const std::string said = canary.execution->output + canary.execution->errors;
  return said.empty() ? ending_of(*canary.execution) : said.substr(0, said.find('\n'));
}

std::string why_it_cannot_count(const Execution& execution, const Observation* canary) {
  if (execution.driver == "missing") return "no NVIDIA driver here";
  if (canary == nullptr || canary->status == Outcome::pass) return {};
  // As where the machine's glibc is too old: the canary did not even get as far as the driver.
  const bool nothing_starts = canary->execution && canary->execution->driver == "unused";
  if (execution.driver == "unused" && !nothing_starts) return {};
  return "a trivial kernel fails too (" + complaint_of(*canary) + ")";
}

}  // namespace

Observation judge_execution(const Execution& execution, const Observation* canary) {
  Observation seen{Outcome::pass, "", 1, {}};
  if (const auto why = why_it_cannot_count(execution, canary); !why.empty()) {
    seen = Observation::skipped("built, not run: " + why);
  } else if (execution.status != 0) {
    seen = {Outcome::fail, "", 1, {{"status", ending_of(execution), "exit status 0", ""}}};
  }
  seen.execution = execution;
  return seen;
}

std::string judge_execution_json(const std::string& request) {
  const Json given = Json::parse(request);
  if (given.at("canary").is_null()) return to_line(judge_execution(given.at("execution"), nullptr));
  const Observation canary = given.at("canary");
  return to_line(judge_execution(given.at("execution"), &canary));
}

}  // namespace repro
