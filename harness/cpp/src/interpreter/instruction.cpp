#include "interpreter/instruction.hpp"

#include <charconv>

#include "interpreter/refusal.hpp"

namespace repro::interpreter {
namespace {

using Kind = Operand::Kind;

constexpr u32 last_predicate = 6;
constexpr u32 last_barrier = 15;
constexpr u32 last_bank = 31;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Instruction instruction() {
    Instruction parsed;
    expect(text_.size() <= longest_instruction);
    if (take("@")) {
      parsed.guard = operand();
      expect(parsed.guard.is_predicate() && take(" "));
    }
    mnemonic(parsed);
    while (!rest_.empty()) {
      expect(parsed.layout.size() < most_operands && (take(", ") || take(" ")));
      add(operand(), parsed);
    }
    return parsed;
  }

 private:
  void expect(bool condition) const {
    if (condition) return;
    throw Refusal("cannot read the instruction " +
                  std::string(text_.substr(0, longest_instruction)));
  }

  bool take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    if (found) rest_.remove_prefix(prefix.size());
    return found;
  }

  std::string_view word() {
    std::size_t size = 0;
    while (size < rest_.size() && is_in_word(rest_[size])) ++size;
    expect(size > 0);
    const std::string_view found = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return found;
  }

  u64 number(int base, u64 largest) {
    u64 value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    expect(error == std::errc{} && value <= largest);
    rest_ = {end, rest_.end()};
    return value;
  }

  i64 immediate() {
    const bool negative = take("-");
    expect(take("0x"));
    const u64 size = number(16, ~u64{0});
    return static_cast<i64>(negative ? 0 - size : size);
  }

  u32 register_number() { return take("Z") ? fixed_register : number(10, fixed_register - 1); }

  void mnemonic(Instruction& parsed) {
    const std::string_view start = rest_;
    parsed.opcode = word();
    while (take(".")) {
      const std::string_view name = word();
      if (const std::size_t index = find_modifier(name); index < modifier_names.size()) {
        parsed.modifiers.set(index);
      } else {
        parsed.unknown_modifier = name;
      }
    }
    parsed.mnemonic = start.substr(0, start.size() - rest_.size());
  }

  void suffixes(Operand& parsed) {
    while (take(".")) {
      if (take("reuse")) continue;  // A hint to the register cache.
      expect(parsed.suffix.empty());
      parsed.suffix = word();
    }
  }

  // What follows a bracket: a register, a uniform register and an offset, each optional.
  void sum(Operand& parsed) {
    bool more = true;
    if (take("R")) {
      parsed.number = register_number();
      suffixes(parsed);
      more = take("+");
    }
    if (more && take("UR")) {
      parsed.uniform = register_number();
      more = take("+");
    }
    if (more) parsed.value = immediate();
    expect(take("]"));
  }

  void bare_operand(Operand& parsed) {
    const auto set = [&parsed](Kind kind, u32 number) {
      parsed.kind = kind;
      parsed.number = number;
    };
    if (rest_.starts_with("S") || rest_.starts_with("PR")) {
      parsed.kind = Kind::name;
      parsed.suffix = word();
      if (take(".")) parsed.suffix.append(".").append(word());
    } else if (take("R")) {
      set(Kind::reg, register_number());
    } else if (take("UR")) {
      set(Kind::uniform, register_number());
    } else if (take("P")) {
      set(Kind::predicate, take("T") ? fixed_register : number(10, last_predicate));
    } else if (take("UP")) {
      set(Kind::uniform_predicate, take("T") ? fixed_register : number(10, last_predicate));
    } else if (take("B")) {
      set(Kind::barrier, number(10, last_barrier));
    } else if (take("c[0x")) {
      parsed.kind = Kind::constant;
      parsed.bank = number(16, last_bank);
      expect(take("][") || take("] ["));
      sum(parsed);
    } else {
      parsed.kind = Kind::address;
      if (take("desc[UR")) {
        parsed.descriptor = register_number();
        expect(take("]"));
      }
      expect(take("["));
      sum(parsed);
    }
  }

  Operand operand() {
    Operand parsed;
    if (rest_.starts_with("0x") || rest_.starts_with("-0x")) {
      parsed.kind = Kind::immediate;
      parsed.value = immediate();
      return parsed;
    }
    parsed.minus = take("-");
    parsed.inverted = !parsed.minus && (take("~") || take("!"));
    parsed.absolute = take("|");
    bare_operand(parsed);
    suffixes(parsed);
    expect(!parsed.absolute || take("|"));
    suffixes(parsed);
    return parsed;
  }

  static void add(Operand operand, Instruction& parsed) {
    if (parsed.layout.empty()) {
      parsed.is_uniform = operand.kind == Kind::uniform || operand.kind == Kind::uniform_predicate;
    }
    if (operand.is_predicate()) {
      parsed.layout += 'p';
      if (parsed.values.size() < 2) ++parsed.early_predicates;
      parsed.predicates.push_back(std::move(operand));
    } else {
      parsed.layout += operand.kind == Kind::address ? 'a' : 'v';
      parsed.values.push_back(std::move(operand));
    }
  }

  std::string_view text_, rest_;
};

}  // namespace

Instruction parse_instruction(std::string_view text) { return Parser(text).instruction(); }

}  // namespace repro::interpreter
