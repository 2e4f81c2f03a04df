#include "kinship.hpp"

#include <algorithm>

#include "evaluator.hpp"
#include "values.hpp"

namespace hunt {
namespace {

// Operations that differ only in relation, rounding, sign or lanes are one family.
std::string family_of(const Operation& operation) {
  const Mode& mode = operation.mode;
  const std::string_view stem = operation.stem();
  std::string family(stem == "min" || stem == "max" ? "extreme" : stem == "cmpand" ? "cmp" : stem);
  if (is_float(mode.type)) {
    family += is_half(mode.type) ? ":half" : ":float";
  } else {
    family += mode.type == Type::none ? "" : ':' + std::string(facts(mode.type).name);
  }
  if (mode.saturates) family += ":sat";
  if (mode.flushes && (stem == "cmp" || stem == "cmpand")) family += ":ftz";
  for (const std::string word : {"NaN", "xorsign", "three", "relu"}) {
    if (operation.name.find('.' + word) != std::string::npos) family += ':' + word;
  }
  return family;
}

const char* sort_of(const Slot& slot, u128 constant) {
  if (constant == 0) return "zero";
  if (slot.usual_limit != 0) return constant >= slot.usual_limit ? "excess" : "constant";
  if (!is_float(slot.type)) return "constant";
  const Format format = format_of(slot.type);
  const u64 number = constant & ones(format.width());
  if (number == format.sign()) return "minus zero";
  return format.flushed(number) != number ? "subnormal" : "constant";
}

/// `makers` has for each variable the family that computed it.
void add_traits(std::set<std::string>& traits, const Statement& statement,
                std::vector<std::string>& makers) {
  const std::string family = family_of(*statement.operation);
  std::string maker;
  for (std::size_t index = 0; index < statement.operands.size(); ++index) {
    const Operand& operand = statement.operands[index];
    if (operand.is_constant()) {
      traits.insert(sort_of(statement.slot(index), operand.constant) + ('>' + family));
    } else if (maker = makers[operand.variable]; !maker.empty()) {
      traits.insert(std::string(maker).append(1, '>').append(family));
    }
  }
  // A copy only prepares a variable for a block.
  if (statement.operation->stem() != "copy") traits.insert(maker = family);
  if (statement.target != no_variable) makers[statement.target] = maker;
}

using Places = std::vector<std::optional<Operand>>;

bool place(Places& places, const Operation& operation, const Statement& statement,
           std::size_t index, bool is_computed) {
  const Slot from = statement.slot(index);
  for (std::size_t step = 0; step < places.size(); ++step) {
    const std::size_t at = (index + step) % places.size();
    const Slot& to = operation.operands[at];
    if (places[at] || to.type != from.type || (!is_computed && to.usual_limit != from.usual_limit))
      continue;
    places[at] = statement.operands[index];
    return true;
  }
  return false;
}

/// Takes up the statement's operands where their types fit, computed ones first.
std::optional<Kernel> with_operation(Kernel kernel, std::size_t at, const Operation& operation,
                                     Random& random) {
  Statement& statement = kernel.statements[at];
  Places placed(operation.operands.size());
  for (const bool computed : {true, false}) {
    for (std::size_t index = 0; index < statement.operands.size(); ++index) {
      const int variable = statement.operands[index].variable;
      if (computed !=
          (variable != no_variable && kernel.variables[variable].origin == Origin::computed))
        continue;
      if (!place(placed, operation, statement, index, computed) && computed) return std::nullopt;
    }
  }
  statement.operation = &operation;
  statement.operands.clear();
  for (const Slot& slot : operation.operands) {
    Variable input{slot.type, Origin::loaded};
    for (u128& lane : input.values) {
      lane = slot.usual_limit != 0 ? random.below(slot.usual_limit) : edge_value(random, slot.type);
    }
    const auto& given = placed[statement.operands.size()];
    statement.operands.push_back(given ? *given : Operand{kernel.add(input)});
  }
  kernel.variables[statement.target].type = operation.result;
  return is_well_formed(kernel) && evaluate(kernel) ? std::optional(tidied(kernel)) : std::nullopt;
}

}  // namespace

std::set<std::string> traits_of(const Kernel& kernel) {
  std::set<std::string> traits;
  std::vector<std::string> makers(kernel.variables.size());
  std::vector<Kind> open;
  for (const Statement& statement : kernel.statements) {
    if (statement.opens_block()) open.push_back(statement.kind);
    if (statement.kind == Kind::end) open.pop_back();
    if (statement.kind != Kind::operation) continue;
    const std::string family = family_of(*statement.operation);
    if (!open.empty()) traits.insert((open.back() == Kind::guard ? "guard>" : "block>") + family);
    add_traits(traits, statement, makers);
  }
  return traits;
}

std::vector<Kernel> relatives_of(const Kernel& kernel, int capability) {
  constexpr std::size_t most_statements = 4;
  if (kernel.statements.size() < 2 || kernel.statements.size() > most_statements) return {};
  Kernel wide = kernel;
  wide.threads = warp_size;
  for (Variable& variable : wide.variables) {
    if (kernel.threads == 1) variable.values.fill(u128{variable.values[0]});
  }
  Random random(0, 0);
  std::vector<Kernel> relatives;
  for (std::size_t at = 0; at < wide.statements.size(); ++at) {
    const Statement& statement = wide.statements[at];
    if (statement.kind != Kind::operation || statement.target == no_variable) continue;
    std::set<std::pair<std::string, bool>> seen;
    for (const Operation& other : all_operations()) {
      const bool is_simple =
          other.needs == 0 && !other.may_branch && other.capability <= capability;
      if (!is_simple || !is_in(other, wide.language) ||
          seen.contains({family_of(other), other.mode.is_signed}))
        continue;
      if (auto relative = with_operation(wide, at, other, random)) {
        seen.emplace(family_of(other), other.mode.is_signed);
        relatives.push_back(std::move(*relative));
      }
    }
  }
  return relatives;
}

}  // namespace hunt
