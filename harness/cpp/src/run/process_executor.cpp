#include "run/process_executor.hpp"

#include "model/json.hpp"
#include "program/execution.hpp"
#include "program/oracle.hpp"
#include "system/error.hpp"

namespace repro {

std::size_t ProcessExecutor::observe(std::span<const Unit> units, const Tool& tool,
                                     const Sink& sink) {
  const Cell& cell = *units[0][0]->cell;
  Observation seen = Observation::skipped(why_needless(cell));
  try {
    if (seen.reason.empty()) seen = run(cell, tool);
  } catch (const Error& error) {
    seen = Observation::error(error.what());
  }
  sink(units[0], seen);
  return 1;
}

std::string ProcessExecutor::why_needless(const Cell& cell) const {
  if (!subject_ || cell.toolkit != subject_toolkit_) return {};
  if (!subject_->status && (cell.role == "repeat" || !cell.tool.empty())) {
    return "not run: the program does not end";
  }
  if (subject_is_like_the_last_ && cell.tool.empty()) {
    return "not run: the program behaves as it does with the next newer toolkit";
  }
  return {};
}

Observation ProcessExecutor::run(const Cell& cell, const Tool& tool) {
  const ScratchFolder folder;
  const Execution execution = execute_program(cell, tool, folder.path());
  if (cell.role == "canary") {
    const Observation seen = judge_execution(execution, nullptr);
    if (cell.tool.empty()) canaries_[cell.toolkit] = seen;
    return judge_execution(execution, &seen);  // Its failure is the machine's, and no finding.
  }
  const auto canary = canaries_.try_emplace(cell.toolkit, Observation::skipped("it did not run"));
  Observation seen = judge_execution(execution, &canary.first->second);
  // A run that counts for nothing must not stand for the next toolkit's.
  if (cell.role == "subject" && seen.ran()) {
    subject_is_like_the_last_ =
        subject_ && subject_->status == execution.status && subject_->output == execution.output;
    subject_ = execution;
    subject_toolkit_ = cell.toolkit;
  }
  return seen;
}

void observe_program(const fs::path& cell, const fs::path& observation) {
  const Execution execution = execute_program(Json::parse(read_file(cell)), {}, fs::current_path());
  Descriptor::create(observation).write(to_line(judge_execution(execution, nullptr)));
}

}  // namespace repro
