#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "interpreter/instruction.hpp"
#include "interpreter/refusal.hpp"

namespace repro::interpreter {
namespace {

using Kind = Operand::Kind;

struct Spelt {
  std::string text;
  Operand meaning;
};

auto fields_of(const Operand& x) {
  return std::tie(x.kind, x.minus, x.inverted, x.absolute, x.number, x.uniform, x.descriptor,
                  x.bank, x.value, x.suffix);
}

/// Makes up operands, and spells them as nvdisasm would.
class Speller {
 public:
  u64 below(u64 limit) { return random_() % limit; }

  Spelt predicate() {
    Spelt made;
    made.meaning.inverted = below(2) == 0;
    made.meaning.kind = below(2) == 0 ? Kind::predicate : Kind::uniform_predicate;
    made.meaning.number = below(4) == 0 ? fixed_register : below(7);
    made.text = made.meaning.inverted ? "!" : "";
    made.text += made.meaning.kind == Kind::predicate ? "P" : "UP";
    made.text += made.meaning.number == fixed_register ? "T" : std::to_string(made.meaning.number);
    return made;
  }

  Spelt operand() {
    Spelt made;
    Operand& meaning = made.meaning;
    switch (below(6)) {
      case 0:
        return predicate();
      case 1:
        meaning.kind = Kind::immediate;
        made.text = immediate(meaning.value);
        return made;
      case 2:
        meaning.kind = Kind::address;
        if (below(2) == 0) made.text = "desc[" + numbered("UR", meaning.descriptor) + "]";
        made.text += sum(meaning, below(2) == 0 ? "64" : "");
        return made;
      case 3:
        meaning.kind = Kind::constant;
        meaning.bank = below(10);
        made.text = "c[0x" + std::to_string(meaning.bank) + "]" + sum(meaning, "");
        break;
      case 4:
        meaning.kind = Kind::uniform;
        made.text = numbered("UR", meaning.number);
        break;
      default:
        meaning.kind = Kind::reg;
        made.text = numbered("R", meaning.number);
    }
    decorate(made);
    return made;
  }

  std::string line(std::vector<Operand>& meanings) {
    std::string text = "FSETP.GE.AND";
    for (u64 count = below(5); count > 0; --count) {
      const Spelt next = operand();
      text += (meanings.empty() ? " " : ", ") + next.text;
      meanings.push_back(next.meaning);
    }
    return text;
  }

 private:
  std::string numbered(const std::string& prefix, u32& number) {
    number = below(8) == 0 ? fixed_register : below(fixed_register);
    return prefix + (number == fixed_register ? "Z" : std::to_string(number));
  }

  std::string immediate(i64& value) {
    const u64 size = random_() >> (1 + below(63));
    const bool negative = below(2) == 0;
    value = negative ? -static_cast<i64>(size) : static_cast<i64>(size);
    std::ostringstream text;
    text << (negative ? "-0x" : "0x") << std::hex << size;
    return text.str();
  }

  std::string sum(Operand& meaning, const std::string& suffix) {
    const u64 parts = 1 + below(7);
    std::string text;
    if ((parts & 1) != 0) {
      meaning.suffix = suffix;
      text += "+" + numbered("R", meaning.number) + (suffix.empty() ? "" : "." + suffix);
    }
    if ((parts & 2) != 0) text += "+" + numbered("UR", meaning.uniform);
    if ((parts & 4) != 0) text += "+" + immediate(meaning.value);
    return "[" + text.substr(1) + "]";
  }

  void decorate(Spelt& made) {
    auto& [text, meaning] = made;
    meaning.absolute = below(3) == 0;
    if (meaning.absolute) text = "|" + text + "|";
    if (below(3) == 0) text += ".reuse";
    if (below(3) == 0) {
      meaning.suffix = "H1_H1";
      text += ".H1_H1";
    }
    meaning.minus = below(3) == 0;
    meaning.inverted = !meaning.minus && below(3) == 0;
    if (meaning.minus) text = "-" + text;
    if (meaning.inverted) text = "~" + text;
  }

  std::mt19937_64 random_{2027};  // NOLINT(cert-msc*,bugprone-random-generator-seed): repeatable
};

TEST(SassParser, ReadsBackWhatWasSpelt) {
  Speller speller;
  for (int round = 0; round < 5000; ++round) {
    std::vector<Operand> meanings;
    const Spelt guard = speller.predicate();
    const std::string text = "@" + guard.text + " " + speller.line(meanings);
    if (text.size() > longest_instruction) continue;
    SCOPED_TRACE(text);
    const Instruction parsed = parse_instruction(text);
    ASSERT_TRUE(parsed.opcode == "FSETP" && parsed.has("GE") && parsed.modifiers.count() == 2);
    ASSERT_TRUE(fields_of(parsed.guard) == fields_of(guard.meaning));
    ASSERT_EQ(parsed.values.size() + parsed.predicates.size(), meanings.size());
    auto value = parsed.values.begin();
    auto predicate = parsed.predicates.begin();
    for (std::size_t index = 0; index < meanings.size(); ++index) {
      const Operand& got = parsed.layout.at(index) == 'p' ? *predicate++ : *value++;
      ASSERT_TRUE(fields_of(got) == fields_of(meanings[index])) << "operand " << index;
    }
  }
}

TEST(SassParser, RefusesADamagedLineOrKeepsItsNumbersInRange) {
  Speller speller;
  int refused = 0;
  constexpr int rounds = 5000;
  for (int round = 0; round < rounds; ++round) {
    std::vector<Operand> meanings;
    std::string text = speller.line(meanings);
    const std::string_view likely = "RUPBZT019x[]|.,+-~! ";
    const char letter = speller.below(2) == 0 ? likely[speller.below(likely.size())]
                                              : static_cast<char>(speller.below(256));
    text.replace(speller.below(text.size()), speller.below(3), 1, letter);
    try {
      const Instruction parsed = parse_instruction(text);
      for (const Operand& x : parsed.values) {
        ASSERT_TRUE(std::max({x.number, x.uniform, x.descriptor}) <= fixed_register) << text;
        ASSERT_LT(x.bank, 32U) << text;
      }
    } catch (const Refusal&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 2);
}

TEST(SassParser, HasLimits) {
  EXPECT_NO_THROW(parse_instruction("A R254, P6, B15, c[0x1f][0x0], 0xffffffffffffffff"));
  EXPECT_NO_THROW(parse_instruction("A RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ"));
  EXPECT_NO_THROW(parse_instruction(std::string(longest_instruction, 'A')));
  EXPECT_THROW(parse_instruction(std::string(longest_instruction + 1, 'A')), Refusal);
  for (const char* text :
       {"", "A R255", "A P7", "A B16", "A c[0x20][0x0]", "A 0x10000000000000000", "A 1.5", "A R1,",
        "@R1 A", "A R1.B1.B2", "A |R1", "A RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ, RZ"}) {
    EXPECT_THROW(parse_instruction(text), Refusal) << text;
  }
}

}  // namespace
}  // namespace repro::interpreter
