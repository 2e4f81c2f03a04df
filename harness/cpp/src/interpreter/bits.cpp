// Instructions that move, combine and count bits.
#include "interpreter/thread.hpp"

namespace repro::interpreter {
namespace {

constexpr u32 predicate_count = 7;

unsigned parts_of(const Thread& t) { return t.has("64") ? 2 : 1; }

void copy(const Thread& t, std::size_t source, Doubt doubt) {
  const std::array words{t.exact(source), parts_of(t) == 2 ? t.exact(source, 1) : Word{}};
  for (unsigned part = 0; part < parts_of(t); ++part) {
    t.set_exact(doubt == Doubt::none ? words.at(part) : Word::doubtful(doubt), part);
  }
}

void move(Thread& t) { copy(t, 1, Doubt::none); }

void select(Thread& t) {
  const Word condition = t.exact_condition(0);
  copy(t, condition.bits != 0 ? 1 : 2, condition.doubt_in());
}

// A bit of the result is known if every value that the unknown inputs could have gives the same.
Word look_up(u32 truth_table, const std::array<Word, 3>& inputs) {
  u32 result = 0;
  u32 may_be_set = 0;
  u32 may_be_clear = 0;
  for (unsigned row = 0; row < 8; ++row) {
    u32 matches = ~0U;
    u32 may_match = ~0U;
    for (unsigned column = 0; column < 3; ++column) {
      const Word& input = inputs[column];
      const u32 equal = (row & 4U >> column) != 0 ? input.bits : ~input.bits;
      matches &= equal;
      may_match &= equal | input.unknown;
    }
    const bool is_set = (truth_table >> row & 1) != 0;
    if (is_set) result |= matches;
    (is_set ? may_be_set : may_be_clear) |= may_match;
  }
  const u32 unknown = may_be_set & may_be_clear;
  return {result, unknown,
          std::max({inputs[0].doubt_in(unknown), inputs[1].doubt_in(unknown),
                    inputs[2].doubt_in(unknown)})};
}

void logic(Thread& t) {
  const Word result = look_up(t.word(4), {t.exact(1), t.exact(2), t.exact(3)});
  if (t.instruction->early_predicates != 0) {
    const bool also = t.condition(1);
    t.set_predicate(0, t.use(result) != 0 || also);
  }
  t.set_exact(result);
}

void predicate_logic(Thread& t) {
  const std::array inputs{t.exact_condition(2), t.exact_condition(3), t.exact_condition(4)};
  t.set_exact_predicate(0, look_up(t.word(0), inputs));
  t.set_exact_predicate(1, look_up(t.word(1), inputs));
}

/// Rearranges the bits of two words, and in the same way the marks on the unknown ones.
template <class Function>
void rearrange(Thread& t, const Word& low, const Word& high, const Function& function) {
  const Word control = t.derived(0);
  const u32 unknown = function(low.unknown | u64{high.unknown} << 32);
  t.set_exact({function(low.bits | u64{high.bits} << 32), unknown | control.unknown,
               std::max({low.doubt_in(), high.doubt_in(), control.doubt})});
}

void funnel_shift(Thread& t) {
  const u32 limit = t.has("U64") || t.has("S64") ? 64 : 32;
  const u32 count = t.has("W") ? t.word(2) % limit : std::min(t.word(2), limit);
  rearrange(t, t.exact(1), t.exact(3), [&](u64 both) {
    const i128 number = extended(both, 64, t.has("S32") || t.has("S64"));
    const u64 shifted = t.has("L") ? number << count : number >> count;
    return static_cast<u32>(t.has("HI") ? shifted >> 32 : shifted);
  });
}

void permute(Thread& t) {
  const u32 selectors = t.use(t.exact(2), 0xffff);
  rearrange(t, t.exact(1), t.exact(3), [selectors](u64 both) {
    u32 result = 0;
    for (unsigned byte = 0; byte < 4; ++byte) {
      const u32 selector = selectors >> 4 * byte;
      const auto chosen = static_cast<std::int8_t>(both >> 8 * (selector & 7));
      result |= u32{static_cast<u8>((selector & 8) != 0 ? chosen >> 7 : chosen)} << 8 * byte;
    }
    return result;
  });
}

u32 bit_count(Thread& t, std::size_t index) {
  return t.has("W") ? t.word(index) % 32 : std::min(t.word(index), 32U);
}

void make_mask(Thread& t) { t.set(low_bits(bit_count(t, 2)) << bit_count(t, 1)); }

void extend(Thread& t) {
  const u32 width = bit_count(t, 2);
  rearrange(t, t.exact(1), {}, [&](u64 number) {
    return width == 0 ? 0 : static_cast<u32>(extended(number, width, !t.has("U32")));
  });
}

u32 maybe_inverted(Thread& t) { return t.value(1).inverted ? ~t.word(1) : t.word(1); }

void count_ones(Thread& t) { t.set(std::popcount(maybe_inverted(t))); }

void find_leading_one(Thread& t) {
  u32 number = maybe_inverted(t);
  if (!t.has("U32") && static_cast<i32>(number) < 0) number = ~number;
  const int zeros = std::countl_zero(number);
  t.set(number == 0 ? -1 : t.has("SH") ? zeros : 31 - zeros);
}

void reverse(Thread& t) {
  const u32 number = t.word(1);
  u32 result = 0;
  for (unsigned bit = 0; bit < 32; ++bit) result |= (number >> bit & 1) << (31 - bit);
  t.set(result);
}

void predicates_to_register(Thread& t) {
  Word result = t.exact(2);
  const u32 mask = certain(t.exact(3), "a mask of predicates");
  for (u32 bit = 0; bit < 8; ++bit) {
    if ((mask >> bit & 1) == 0) continue;
    const Word predicate = t.warp->predicates.get(bit, t.lane);
    result = {(result.bits & ~(1U << bit)) | (predicate.bits & 1) << bit,
              (result.unknown & ~(1U << bit)) | (predicate.unknown & 1) << bit,
              std::max(result.doubt_in(), predicate.doubt_in(1))};
  }
  t.set_exact(result);
}

void register_to_predicates(Thread& t) {
  const Word source = t.exact(1);
  const u32 mask = certain(t.exact(2), "a mask of predicates");
  for (u32 bit = 0; bit < predicate_count; ++bit) {
    if ((mask >> bit & 1) == 0) continue;
    t.warp->predicates.set(bit, t.lane, {source.bits >> bit, source.unknown >> bit, source.doubt});
  }
}

constexpr auto table = std::to_array<Semantics>({
    {"MOV", move},
    {"SEL", select},
    {"FSEL", select},
    {"LOP3", logic},
    {"PLOP3", predicate_logic},
    {"SHF", funnel_shift},
    {"PRMT", permute},
    {"BMSK", make_mask},
    {"SGXT", extend},
    {"POPC", count_ones},
    {"FLO", find_leading_one},
    {"BREV", reverse},
    {"P2R", predicates_to_register},
    {"R2P", register_to_predicates},
});

}  // namespace

constexpr Family bits = table;

}  // namespace repro::interpreter
