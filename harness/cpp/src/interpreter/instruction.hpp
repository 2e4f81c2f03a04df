// One line of SASS, taken apart.
#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/modifiers.hpp"
#include "interpreter/word.hpp"

namespace repro::interpreter {

/// The number of RZ, URZ, PT and UPT.
constexpr u32 fixed_register = 255;

struct Operand {
  enum class Kind : u8 {
    reg,
    uniform,
    predicate,
    uniform_predicate,
    barrier,
    immediate,
    constant,  // c[bank][number + uniform + value]
    address,   // desc[descriptor][number + uniform + value]
    name       // A special register, or PR.
  };

  Kind kind = Kind::predicate;
  bool minus = false;
  bool inverted = false;  // ~ or !
  bool absolute = false;
  u32 number = fixed_register;
  u32 uniform = fixed_register;
  u32 descriptor = fixed_register;
  u32 bank = 0;
  i64 value = 0;
  std::string suffix;  // Such as H0_H0 or an address's X4; or the name.

  [[nodiscard]] bool is_predicate() const {
    return kind == Kind::predicate || kind == Kind::uniform_predicate || suffix == "SIGN";
  }
};

struct Instruction {
  Operand guard;
  std::string mnemonic;  // The opcode with its modifiers.
  std::string opcode;
  std::bitset<modifier_names.size()> modifiers;
  std::string unknown_modifier;
  std::string layout;  // A letter for each operand: p for a predicate, a for an address, else v.
  std::vector<Operand> values, predicates;
  std::size_t early_predicates = 0;  // Those before the second value: results, as a rule.
  bool is_uniform = false;           // Its first operand is, so it runs once for a warp.

  [[nodiscard]] bool has(Modifier modifier) const { return modifiers[modifier.index]; }
};

constexpr std::size_t longest_instruction = 200;
constexpr std::size_t most_operands = 10;

/// Reads nvdisasm's syntax, with floats as their bits. Anything else, or beyond the limits above,
/// is a Refusal.
Instruction parse_instruction(std::string_view text);

}  // namespace repro::interpreter
