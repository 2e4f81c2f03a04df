// A call of the compiler costs more than a candidate, so each round tries all edits at once.
#include "shrinker.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace hunt {
namespace {

/// It keeps the positions of statements and variables, so that edits can be combined.
using Edit = std::function<void(Kernel&)>;
using Cost = std::array<std::size_t, 4>;

// Whatever is special must have been needed: a constant, a parameter, a value used twice.
Cost cost_of(const Kernel& kernel) {
  std::size_t rarity = 0;
  std::size_t special = 0;
  std::vector<bool> is_read(kernel.variables.size());
  for (const Statement& statement : kernel.statements) {
    if (statement.kind == Kind::operation) rarity += statement.operation - all_operations().data();
    for (const auto& [variable, constant] : statement.operands) {
      special += variable == no_variable || is_read[variable] ? 2 : 0;
      if (variable == no_variable) continue;
      special += kernel.variables[variable].origin > Origin::loaded ? 1 : 0;
      is_read[variable] = true;
    }
  }
  const std::size_t results = std::ranges::count_if(kernel.variables, &Variable::is_stored);
  return {kernel.statements.size(), results, rarity, special};
}

void replace_uses(Kernel& kernel, int variable, const Operand& by) {
  for (Statement& statement : kernel.statements) {
    if (statement.target == variable && statement.kind == Kind::operation)
      statement.kind = Kind::removed;
    std::ranges::replace(statement.operands, Operand{variable}, by);
  }
  if (std::exchange(kernel.variables[variable].is_stored, false) && !by.is_constant()) {
    kernel.variables[by.variable].is_stored = true;
  }
}

void remove_range(Kernel& kernel, std::size_t first, std::size_t last) {
  for (; first <= last; ++first) kernel.statements[first].kind = Kind::removed;
}

void keep_only_result(Kernel& kernel, int variable) {
  for (Variable& other : kernel.variables) other.is_stored = false;
  if (variable != no_variable) kernel.variables[variable].is_stored = true;
}

std::vector<Edit> choices_of_result(const Kernel& kernel) {
  std::vector<Edit> edits;
  for (int number = no_variable; number < std::ssize(kernel.variables); ++number) {
    if (number != no_variable && kernel.variables[number].origin != Origin::computed) continue;
    edits.emplace_back([=](Kernel& edited) { keep_only_result(edited, number); });
  }
  return edits;
}

void add_edits_of_variable(std::vector<Edit>& edits, const Kernel& kernel, int number,
                           const Lanes& values) {
  const Variable& variable = kernel.variables[number];
  if (variable.is_stored)
    edits.emplace_back([=](Kernel& edited) { edited.variables[number].is_stored = false; });
  if (variable.origin == Origin::loaded) return;
  const auto becomes = [&](Origin origin) {
    edits.emplace_back([=, type = variable.type](Kernel& edited) {
      edited.variables[number].is_stored = false;
      replace_uses(edited, number, {edited.add({type, origin, false, values})});
    });
  };
  becomes(Origin::loaded);
  const auto lanes = std::span(values).first(kernel.threads);
  if (variable.origin != Origin::computed || std::ranges::min(lanes) != std::ranges::max(lanes))
    return;
  if (can_be_parameter(variable.type)) becomes(Origin::parameter);
  edits.emplace_back(
      [=](Kernel& edited) { replace_uses(edited, number, {no_variable, values[0]}); });
}

void add_edits_of_block(std::vector<Edit>& edits, const Kernel& kernel, std::size_t at) {
  const Block block = block_at(kernel, at);
  const int counter = kernel.statements[at].target;
  edits.emplace_back([=](Kernel& edited) { remove_range(edited, at, block.end); });
  edits.emplace_back([=](Kernel& edited) {
    remove_range(edited, at, at);
    remove_range(edited, block.middle, block.end);
    if (counter != no_variable) replace_uses(edited, counter, {no_variable, 0});
  });
  edits.emplace_back([=](Kernel& edited) {
    remove_range(edited, at, block.middle);
    remove_range(edited, block.end, block.end);
  });
}

/// The first of all with its types, and the first few of its stem.
std::vector<const Operation*> plainer_than(const Operation& operation, Language language) {
  std::vector<const Operation*> found;
  for (const Operation* other = all_operations().data(); other != &operation && found.size() < 4;
       ++other) {
    const bool fits =
        other->result == operation.result && is_in(*other, language) &&
        other->capability <= operation.capability && (operation.may_branch || !other->may_branch) &&
        std::ranges::equal(other->operands, operation.operands, {}, &Slot::type, &Slot::type);
    if (fits && (found.empty() || other->stem() == operation.stem())) found.push_back(other);
  }
  return found;
}

void add_edits_of_operation(std::vector<Edit>& edits, const Kernel& kernel, std::size_t at,
                            const State& state) {
  const Statement& statement = kernel.statements[at];
  for (const Operation* other : plainer_than(*statement.operation, kernel.language)) {
    edits.emplace_back([=](Kernel& edited) { edited.statements[at].operation = other; });
  }
  for (std::size_t index = 0; index < statement.operands.size(); ++index) {
    const Operand operand = statement.operands[index];
    Variable input{statement.slot(index).type, Origin::loaded};
    for (unsigned lane = 0; lane < warp_size; ++lane)
      input.values[lane] = state.read(operand, lane);
    edits.emplace_back(
        [=](Kernel& edited) { edited.statements[at].operands[index] = {edited.add(input)}; });
    if (input.type != statement.operation->result || operand.variable == statement.target) continue;
    edits.emplace_back(
        [=, target = statement.target](Kernel& edited) { replace_uses(edited, target, operand); });
  }
}

std::vector<Edit> all_edits(const Kernel& kernel) {
  std::vector<Edit> edits = choices_of_result(kernel);
  const State state = evaluate(kernel).value_or(State());
  for (int number = 0; number < std::ssize(state.values); ++number) {
    add_edits_of_variable(edits, kernel, number, state.values[number]);
  }
  for (std::size_t at = 0; at < kernel.statements.size(); ++at) {
    const Statement& statement = kernel.statements[at];
    if (statement.opens_block()) add_edits_of_block(edits, kernel, at);
    if (statement.kind == Kind::operation) add_edits_of_operation(edits, kernel, at, state);
    if (statement.kind != Kind::operation && statement.kind != Kind::leave) continue;
    edits.emplace_back([=](Kernel& edited) { remove_range(edited, at, at); });
  }
  return edits;
}

bool is_valid(const Kernel& kernel) {
  const bool has_result = std::ranges::any_of(kernel.variables, &Variable::is_stored) ||
                          (kernel.needs() & needs_global) != 0;
  return has_result && is_well_formed(kernel) && evaluate(kernel);
}

struct Candidate {
  Kernel kernel;
  Cost cost;
  Edit edit;  // Empty unless it is one edit away from the round's own kernel.
  LaneMask wrong = 0;
};

class Round {
 public:
  explicit Round(const Kernel& kernel) : limit_(cost_of(kernel)) {}

  bool add(const Kernel& edited, const Edit& edit = {}) {
    Kernel kernel = tidied(edited);
    const Cost cost = cost_of(kernel);
    if (cost >= limit_ || !is_valid(kernel)) return false;
    if (seen_.insert(to_text(kernel)).second)
      candidates_.push_back({std::move(kernel), cost, edit});
    return true;
  }

  void add_each(const Kernel& kernel, const std::vector<Edit>& edits, bool is_own) {
    for (const Edit& edit : edits) {
      Kernel edited = kernel;
      edit(edited);
      add(edited, is_own ? edit : Edit());
    }
  }

  /// Those that still fail, simplest first.
  std::vector<Candidate> failing(const Judge& judge) {
    if (candidates_.empty()) return {};
    std::ranges::stable_sort(candidates_, {}, &Candidate::cost);
    std::vector<Kernel> kernels;
    kernels.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) kernels.push_back(candidate.kernel);
    const std::vector<LaneMask> wrong = judge(kernels);
    for (std::size_t index = 0; index < kernels.size(); ++index)
      candidates_[index].wrong = wrong.at(index);
    std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.wrong == 0; });
    return std::move(candidates_);
  }

 private:
  Cost limit_;
  std::set<std::string> seen_;
  std::vector<Candidate> candidates_;
};

// Edits that each kept the failure often keep it together.
void add_combinations(Round& round, Kernel combined, const std::vector<Candidate>& successes) {
  for (const Candidate& success : successes) {
    if (!success.edit) continue;
    Kernel next = combined;
    success.edit(next);
    if (&success == &successes.front() || round.add(next)) combined = std::move(next);
  }
}

Kernel with_one_thread(const Kernel& kernel, LaneMask wrong, const Judge& judge) {
  std::vector<Kernel> singles;
  for (unsigned lane = 0; lane < kernel.threads; ++lane) {
    Kernel single = kernel;
    single.threads = 1;
    for (Variable& variable : single.variables) variable.values.fill(u128{variable.values[lane]});
    if ((wrong & lane_bit(lane)) != 0 && is_valid(single)) singles.push_back(std::move(single));
  }
  // A test compares bits, and those of a NaN are not specified.
  std::ranges::stable_partition(singles, [](const Kernel& single) {
    const State state = evaluate(single).value_or(State());
    for (std::size_t number = 0; number < state.values.size(); ++number) {
      if (holds_nan(single.variables[number].type, state.values[number][0])) return false;
    }
    return true;
  });
  singles.resize(std::min<std::size_t>(singles.size(), 2));
  const auto verdicts = singles.empty() ? std::vector<LaneMask>() : judge(singles);
  const auto failing = std::ranges::find_if(verdicts, std::identity());
  return failing == verdicts.end() ? kernel : singles.at(failing - verdicts.begin());
}

}  // namespace

Kernel shrink(const Kernel& kernel, LaneMask wrong, const Judge& judge) {
  Kernel best = kernel;
  Round slices(best);
  slices.add_each(best, choices_of_result(best), false);
  std::vector<Candidate> successes = slices.failing(judge);
  do {
    const Kernel before = best;
    if (!successes.empty()) {
      best = successes.front().kernel;
      wrong = successes.front().wrong;
    }
    Round round(best);
    round.add_each(best, all_edits(best), true);
    add_combinations(round, before, successes);
    successes = round.failing(judge);
  } while (!successes.empty());
  return best.threads == 1 ? best : with_one_thread(best, wrong, judge);
}

}  // namespace hunt
