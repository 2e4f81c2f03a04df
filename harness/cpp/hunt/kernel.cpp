#include "kernel.hpp"

#include <algorithm>
#include <utility>

namespace hunt {
namespace {

class Checker {
 public:
  explicit Checker(const Kernel& kernel) : kernel_(&kernel) {
    for (const Variable& one : kernel.variables) visible_.push_back(one.origin != Origin::computed);
  }

  bool accepts_all() {
    const auto is_sound = [this](const Statement& statement) { return accepts(statement); };
    if (!std::ranges::all_of(kernel_->statements, is_sound) || !open_.empty()) return false;
    for (std::size_t index = 0; index < visible_.size(); ++index) {
      if (kernel_->variables[index].is_stored && !visible_[index]) return false;
    }
    return true;
  }

 private:
  struct Open {
    Kind kind;
    int counter;
    std::vector<bool> visible;
  };

  [[nodiscard]] bool has_type(int variable, Type type) const {
    return variable >= 0 && variable < std::ssize(visible_) &&
           kernel_->variables[variable].type == type;
  }
  [[nodiscard]] bool is_inside(Kind kind) const {
    return std::ranges::count(open_, kind, &Open::kind) != 0;
  }

  [[nodiscard]] bool reads(const Statement& statement, std::size_t count) const {
    if (statement.operands.size() != count) return false;
    for (std::size_t index = 0; index < count; ++index) {
      const auto& [variable, constant] = statement.operands[index];
      const Slot slot = statement.slot(index);
      const bool fits =
          variable == no_variable
              ? slot.type != Type::flag && constant <= ones(width_of(slot.type)) &&
                    (!slot.is_immediate || constant < slot.usual_limit)
              : !slot.is_immediate && has_type(variable, slot.type) && visible_[variable];
      if (!fits) return false;
    }
    return true;
  }

  // Neither a loop's counter nor a guard's predicate may change in its block.
  bool sets(int variable, Type type) {
    if (!has_type(variable, type) || std::ranges::count(open_, variable, &Open::counter) != 0 ||
        (type == Type::flag && visible_[variable])) {
      return false;
    }
    visible_[variable] = true;
    return true;
  }

  bool accepts_operation(const Statement& statement) {
    const Operation& operation = *statement.operation;
    const bool has_whole_warp = open_.empty() && kernel_->threads == warp_size;
    return is_in(operation, kernel_->language) && (!operation.is_collective || has_whole_warp) &&
           reads(statement, operation.operands.size()) &&
           (operation.result == Type::none ? statement.target == no_variable
                                           : sets(statement.target, operation.result));
  }

  bool accepts(const Statement& statement) {
    if (statement.kind == Kind::operation) return accepts_operation(statement);
    if (statement.kind == Kind::end || statement.kind == Kind::otherwise) {
      if (open_.empty() || !reads(statement, 0)) return false;
      visible_ = open_.back().visible;
      if (statement.kind == Kind::otherwise) {
        return std::exchange(open_.back().kind, Kind::otherwise) == Kind::branch;
      }
      open_.pop_back();
      return true;
    }
    if (is_inside(Kind::guard) || !reads(statement, 1)) return false;
    if (statement.kind == Kind::leave) return is_inside(Kind::loop);
    constexpr std::size_t deepest = 3;
    open_.push_back({statement.kind, no_variable, visible_});
    if (open_.size() > deepest) return false;
    if (statement.kind != Kind::loop) return true;
    const bool counts = has_type(statement.target, Type::i32) && !visible_[statement.target] &&
                        sets(statement.target, Type::i32);
    open_.back().counter = statement.target;
    return counts;
  }

  const Kernel* kernel_;
  std::vector<bool> visible_;
  std::vector<Open> open_;
};

bool matters(const Kernel& kernel, std::size_t at, const std::vector<bool>& live,
             const std::vector<bool>& read) {
  const Statement& statement = kernel.statements[at];
  if (statement.kind == Kind::operation) {
    return statement.operation->writes_memory ||
           (statement.target != no_variable && read[statement.target]);
  }
  if (!statement.opens_block()) return statement.kind == Kind::leave;
  const std::size_t end = block_at(kernel, at).end;
  while (at < end && !live[at]) ++at;
  return at < end;
}

std::vector<bool> live_statements(const Kernel& kernel) {
  const auto& statements = kernel.statements;
  std::vector<bool> live(statements.size());
  std::vector<bool> read(kernel.variables.size());
  for (std::size_t at = 0; at < read.size(); ++at) read[at] = kernel.variables[at].is_stored;
  for (bool grew = true; std::exchange(grew, false);) {
    for (std::size_t at = statements.size(); at-- > 0;) {
      if (live[at] || !matters(kernel, at, live, read)) continue;
      live[at] = grew = true;
      for (const Operand& operand : statements[at].operands) {
        if (!operand.is_constant()) read[operand.variable] = true;
      }
      if (!statements[at].opens_block()) continue;
      const auto [middle, end] = block_at(kernel, at);
      live[middle] = live[end] = true;
    }
  }
  return live;
}

}  // namespace

Slot Statement::slot(std::size_t index) const {
  if (kind == Kind::operation) return operation->operands[index];
  return kind == Kind::loop ? Type::i32 : Type::flag;
}

int Kernel::add(const Variable& variable) {
  variables.push_back(variable);
  return static_cast<int>(variables.size()) - 1;
}

unsigned Kernel::needs() const {
  unsigned all = 0;
  for (const Statement& statement : statements) {
    if (statement.kind == Kind::operation) all |= statement.operation->needs;
  }
  // The others start as copies of the global record.
  return (all & (needs_local | needs_shared)) != 0 ? all | needs_global : all;
}

bool Kernel::may_wait() const {
  return std::ranges::any_of(statements, [](const Statement& statement) {
    return statement.kind == Kind::loop ||
           (statement.kind == Kind::operation && statement.operation->may_branch);
  });
}

Block block_at(const Kernel& kernel, std::size_t start) {
  std::size_t middle = 0;
  std::size_t at = start + 1;
  for (int depth = 0; at < kernel.statements.size(); ++at) {
    const Statement& statement = kernel.statements[at];
    if (statement.opens_block()) ++depth;
    if (statement.kind == Kind::otherwise && depth == 0) middle = at;
    if (statement.kind == Kind::end && depth-- == 0) break;
  }
  return {middle == 0 ? at : middle, at};
}

bool is_in(const Operation& operation, Language language) {
  return !(language == Language::cuda ? operation.cuda : operation.ptx).empty();
}

bool can_be_parameter(Type type) {
  return type != Type::flag && type != Type::i128 && !is_half(type);
}

bool is_well_formed(const Kernel& kernel) { return Checker(kernel).accepts_all(); }

Kernel tidied(const Kernel& kernel) {
  Kernel tidy{kernel.language, kernel.threads};
  std::vector<int> numbers(kernel.variables.size(), no_variable);
  const auto renumber = [&](int& variable) {
    if (variable == no_variable) return;
    if (numbers[variable] == no_variable) numbers[variable] = tidy.add(kernel.variables[variable]);
    variable = numbers[variable];
  };
  const std::vector<bool> live = live_statements(kernel);
  for (std::size_t at = 0; at < live.size(); ++at) {
    if (!live[at]) continue;
    Statement statement = kernel.statements[at];
    if (statement.kind == Kind::end && tidy.statements.back().kind == Kind::otherwise) {
      tidy.statements.pop_back();
    }
    for (Operand& operand : statement.operands) renumber(operand.variable);
    renumber(statement.target);
    tidy.statements.push_back(std::move(statement));
  }
  return tidy;
}

}  // namespace hunt
