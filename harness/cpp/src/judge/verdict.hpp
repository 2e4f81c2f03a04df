// From an observation and the expectations to a verdict; docs/verdicts.md gives the rules.
#pragma once

#include <string>
#include <vector>

#include "judge/expectation.hpp"
#include "model/types.hpp"

namespace repro {

struct Judgement {
  Verdict verdict = Verdict::error;
  std::string reason;
  bool newly_seen = false;
  bool measured = false;
  bool expected_to_fail = false;
  std::vector<std::size_t> unexplained;  // The positions of failures that match no signature.
  std::vector<std::size_t> varying;      // And of those whose signature leaves their value open.
};

/// `control` is what the cell's control did on the same GPU, if it has one that has reported.
Judgement judge(const CellResult& cell, const Observation* control,
                const Expectations& expectations);

/// The `judge` command: observations and expectations in, judgements out, all as JSON.
std::string judge_json(const std::string& request);

}  // namespace repro
