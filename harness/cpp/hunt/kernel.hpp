// A generated kernel: a list of statements that one warp runs, and the values that it is given.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "operation.hpp"

namespace hunt {

enum class Language : u8 { cuda, ptx };
enum class Origin : u8 { computed, loaded, parameter, thread };

struct Variable {
  Type type = Type::none;
  Origin origin = Origin::computed;
  bool is_stored = false;  // Its last value is a result.
  Lanes values{};          // Of one that is loaded, or a parameter.
};

constexpr int no_variable = -1;

struct Operand {
  int variable = no_variable;
  u128 constant = 0;

  [[nodiscard]] bool is_constant() const { return variable == no_variable; }
  bool operator==(const Operand&) const = default;
};

/// A `branch`, a `guard` and a `loop` last until their `end`. A guard is a branch that PTX writes
/// with predicates, and holds only operations. A loop counts its target up to its operand.
enum class Kind : u8 { operation, branch, guard, otherwise, loop, leave, end, removed };

struct Statement {
  Kind kind = Kind::operation;
  const Operation* operation = nullptr;
  int target = no_variable;
  std::vector<Operand> operands{};

  [[nodiscard]] bool opens_block() const {
    return kind == Kind::branch || kind == Kind::guard || kind == Kind::loop;
  }
  [[nodiscard]] Slot slot(std::size_t index) const;
};

struct Kernel {
  Language language = Language::cuda;
  unsigned threads = warp_size;
  std::vector<Variable> variables{};
  std::vector<Statement> statements{};

  int add(const Variable& variable);
  [[nodiscard]] unsigned needs() const;
  /// Its machine code is likely to hold something that could keep it from ending.
  [[nodiscard]] bool may_wait() const;
};

struct Block {
  std::size_t middle, end;  // With no `otherwise`, both are the end.
};

Block block_at(const Kernel& kernel, std::size_t start);
bool is_in(const Operation& operation, Language language);
bool can_be_parameter(Type type);

/// Types fit, blocks nest, and each variable is set before it is read.
bool is_well_formed(const Kernel& kernel);
/// Without what no result depends on, and with variables numbered in the order of their use.
Kernel tidied(const Kernel& kernel);

/// See docs/hunt.md. A text that is no well-formed kernel is an error.
std::string to_text(const Kernel& kernel);
Kernel from_text(const std::string& text);

}  // namespace hunt
