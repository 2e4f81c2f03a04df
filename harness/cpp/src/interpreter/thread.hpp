// An instruction's operands, as one thread sees them.
#pragma once

#include "interpreter/grid.hpp"
#include "interpreter/instruction.hpp"
#include "interpreter/semantics.hpp"
#include "interpreter/warp.hpp"

namespace repro::interpreter {

/// An instruction, and the lanes that execute it.
struct Issue {
  Block* block;
  Warp* warp;
  const Instruction* instruction;
  Lanes lanes;

  [[nodiscard]] bool has(Modifier modifier) const { return instruction->has(modifier); }
  /// `what` names that which depends on the predicate, should nobody know it.
  [[nodiscard]] Lanes lanes_where(const Operand& predicate, const char* what) const;
};

/// Values and predicates are numbered apart, each in the order of the text, results included.
///
/// Most instructions read with `word`, `wide` and `condition`. If any bit that they read is
/// unknown, so is all that they then `set`. Those that only move bits about keep track with
/// `exact`.
class Thread : public Issue {
 public:
  Thread(const Issue& issue, unsigned number) : Issue(issue), lane(number) {}

  unsigned lane;

  [[nodiscard]] const Operand& value(std::size_t index) const {
    return instruction->values.at(index);
  }
  /// The `part`-th word of an operand, with no regard to its signs.
  [[nodiscard]] Word exact(const Operand& operand, unsigned part = 0) const;
  [[nodiscard]] Word exact(std::size_t index, unsigned part = 0) const {
    return exact(value(index), part);
  }
  [[nodiscard]] Word exact_condition(const Operand& predicate) const;
  [[nodiscard]] Word exact_condition(std::size_t index) const {
    return exact_condition(instruction->predicates.at(index));
  }
  [[nodiscard]] Word constant(const Operand& operand, unsigned offset, unsigned size) const;
  [[nodiscard]] Word in_register(Operand::Kind kind, u32 number, unsigned part = 0) const;

  /// The bits in `mask`, which from now on count as read.
  u32 use(const Word& word, u32 mask = ~0U) {
    doubt_ = std::max(doubt_, word.doubt_in(mask));
    return word.bits & mask;
  }
  u32 word(std::size_t index) { return use(exact(index)); }
  u64 wide(std::size_t index) { return word(index) | u64{use(exact(index, 1))} << 32; }
  u64 read(std::size_t index, unsigned width) { return width == 64 ? wide(index) : word(index); }
  bool condition(std::size_t index) { return use(exact_condition(index)) != 0; }

  /// A result of what has been read.
  [[nodiscard]] Word derived(u32 result) const {
    return {result, doubt_ == Doubt::none ? 0 : ~0U, doubt_};
  }
  void doubt(Doubt why) { doubt_ = std::max(doubt_, why); }
  /// Drops the doubt about what has been read, unless it is greater than this.
  void dismiss(Doubt greatest = Doubt::reg) {
    if (doubt_ <= greatest) doubt_ = Doubt::none;
  }

  void set_exact(const Word& word, unsigned part = 0) const;
  void set(u64 result, unsigned width = 32) const;
  void set_exact_predicate(std::size_t index, const Word& word) const;
  void set_predicate(std::size_t index, bool result) const {
    set_exact_predicate(index, derived(result ? 1 : 0));
  }

 private:
  Doubt doubt_ = Doubt::none;
};

}  // namespace repro::interpreter
