// Integer arithmetic.
#include "interpreter/refusal.hpp"
#include "interpreter/thread.hpp"

namespace repro::interpreter {
namespace {

// A negated term is ~x + 1, so that -0 carries.
u128 term(const Operand& operand, u64 number, unsigned width) {
  if (!operand.minus && !operand.inverted) return number;
  return u128{~number & low_bits(width)} + (operand.minus ? 1 : 0);
}

u128 term(Thread& t, std::size_t index, unsigned width = 32) {
  return term(t.value(index), t.read(index, width), width);
}

u32 carries_in(Thread& t) {
  u32 count = 0;
  for (auto at = t.instruction->early_predicates; at < t.instruction->predicates.size(); ++at) {
    count += t.condition(at) ? 1 : 0;
  }
  return count;
}

void set_carries(const Thread& t, u128 sum, unsigned width) {
  for (std::size_t index = 0; index < t.instruction->early_predicates; ++index) {
    t.set_predicate(index, sum >> width > index);
  }
}

void add(Thread& t) {
  const unsigned width = t.has("64") ? 64 : 32;
  u128 sum = carries_in(t);
  for (std::size_t index = 1; index < t.instruction->values.size(); ++index) {
    sum += term(t, index, width);
  }
  t.set(sum, width);
  set_carries(t, sum, width);
}

void shift_and_add(Thread& t) {
  const u32 low = t.word(1);
  const u32 count = t.word(t.instruction->values.size() - 1) % 32;
  u32 shifted = low << count;
  if (t.has("HI")) {
    const u64 both = t.has("SX32") ? sign_extended(low, 32) : low | u64{t.word(3)} << 32;
    shifted = both << count >> 32;
  }
  const u128 sum = term(t.value(1), shifted, 32) + term(t, 2) + carries_in(t);
  t.set(sum);
  set_carries(t, sum, 32);
}

bool is_zero_register(const Operand& operand) {
  const bool is_register =
      operand.kind == Operand::Kind::reg || operand.kind == Operand::Kind::uniform;
  return is_register && operand.number == fixed_register;
}

void multiply_and_add(Thread& t) {
  const unsigned width = t.has("WIDE") || t.has("HI") ? 64 : 32;
  const bool is_move = width == 32 && is_zero_register(t.value(1)) && !t.value(3).minus &&
                       !t.value(3).inverted && t.instruction->predicates.empty();
  if (is_move) {
    t.set_exact(t.exact(3));
    return;
  }
  const bool is_signed = !t.has("U32");
  const i128 product = extended(term(t, 1), 32, is_signed) * extended(term(t, 2), 32, is_signed);
  const u128 sum = (product & low_bits(width)) + term(t, 3, width) + carries_in(t);
  if (t.has("HI")) {
    t.set(sum >> 32);
  } else {
    t.set(sum, width);
  }
  set_carries(t, sum, width);
}

void absolute(Thread& t) {
  const i64 number = sign_extended(t.word(1), 32);
  t.set(number < 0 ? -number : number);
}

void add_absolute_difference(Thread& t) {
  const i128 difference =
      extended(t.word(1), 32, !t.has("U32")) - extended(t.word(2), 32, !t.has("U32"));
  t.set((difference < 0 ? -difference : difference) + t.word(3));
}

void dot_product(Thread& t) {
  const std::string& mnemonic = t.instruction->mnemonic;
  const bool first_signed = mnemonic.find("4A.S8") != std::string::npos;
  const bool second_signed = mnemonic.ends_with("S8");
  i128 sum = t.word(3);
  for (unsigned shift = 0; shift < 32; shift += 8) {
    sum += extended(t.word(1) >> shift, 8, first_signed) *
           extended(t.word(2) >> shift, 8, second_signed);
  }
  t.set(sum);
}

/// How an instruction divides its operands into numbers.
struct Packing {
  unsigned width, count;
  bool is_signed;

  explicit Packing(const Thread& t)
      : width(t.has("16x2") || t.has("S16x2") || t.has("U16x2") ? 16
              : t.has("S64") || t.has("U64")                    ? 64
                                                                : 32),
        count(width == 16 ? 2 : 1),
        is_signed(!t.has("U16x2") && !t.has("U32") && !t.has("U64")) {}

  [[nodiscard]] i128 number(Thread& t, std::size_t index, unsigned part) const {
    const i128 plain = extended(t.read(index, width) >> part * width, width, is_signed);
    return t.value(index).minus ? -plain : plain;
  }
  [[nodiscard]] i128 wrapped(i128 number) const { return extended(number, width, is_signed); }
  [[nodiscard]] u64 placed(i128 number, unsigned part) const {
    return (number & low_bits(width)) << part * width;
  }
};

void add_packed(Thread& t) {
  const Packing packing(t);
  u64 result = 0;
  for (unsigned part = 0; part < packing.count; ++part) {
    i128 sum = packing.number(t, 1, part) + packing.number(t, 2, part);
    if (t.has("ISAT")) sum = std::clamp<i128>(sum, INT32_MIN, INT32_MAX);
    result |= packing.placed(sum, part);
  }
  t.set(result);
}

// Predicate results say, for each part, whether the first operand was kept.
void choose_extreme(Thread& t, bool adds_first) {
  const Packing packing(t);
  const bool least = t.condition(t.instruction->early_predicates);
  if (t.instruction->predicates.size() == 4 && t.condition(3)) {
    throw Refusal("no probe vouches for a true last predicate of " + t.instruction->mnemonic);
  }
  std::array<bool, 2> kept{};
  u64 result = 0;
  for (unsigned part = 0; part < packing.count; ++part) {
    const i128 first =
        packing.wrapped(packing.number(t, 1, part) + (adds_first ? packing.number(t, 2, part) : 0));
    i128 best = first;
    for (std::size_t index = adds_first ? 3 : 2; index < t.instruction->values.size(); ++index) {
      const i128 other = packing.wrapped(packing.number(t, index, part));
      best = least ? std::min(best, other) : std::max(best, other);
    }
    kept.at(part) = best == first;
    result |= packing.placed(t.has("RELU") ? std::max<i128>(best, 0) : best, part);
  }
  t.set(result, packing.width);
  if (t.instruction->early_predicates == 0) return;
  if (packing.count == 1) t.doubt(Doubt::predicate);  // No probe draws out these results.
  // Given one predicate twice, the lower half wins.
  t.set_predicate(1, kept[1]);
  t.set_predicate(0, kept[0]);
}

void extreme(Thread& t) { choose_extreme(t, false); }

void add_then_extreme(Thread& t) { choose_extreme(t, true); }

constexpr auto table = std::to_array<Semantics>({
    {"IADD", add},
    {"IADD3", add},
    {"LEA", shift_and_add},
    {"IMAD", multiply_and_add},
    {"IABS", absolute},
    {"VABSDIFF", add_absolute_difference},
    {"IDP", dot_product},
    {"VIADD", add_packed},
    {"IMNMX", extreme},
    {"VIMNMX", extreme},
    {"VIMNMX3", extreme},
    {"VIADDMNMX", add_then_extreme},
});

}  // namespace

constexpr Family integers = table;

}  // namespace repro::interpreter
