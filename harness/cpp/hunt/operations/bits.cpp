// Logic, shifts, fields of bits and permutations of bytes.
#include <algorithm>
#include <bit>

#include "operation.hpp"

namespace hunt {
namespace {

using enum Type;

unsigned at_most(u128 count, unsigned limit) { return std::min<u128>(count, limit); }
u128 shifted_left(const Call& x) { return x.b >= x.width() ? 0 : x.a << x.b; }
u128 shifted_right(const Call& x) {
  return x.is_signed ? x.number(x.a) >> at_most(x.b, 127) : x.b >= x.width() ? 0 : x.a >> x.b;
}
u128 joined(const Call& x) { return x.b << 32 | x.a; }
unsigned funnel_count(const Call& x) { return x.saturates ? at_most(x.c, 32) : x.c & 31; }
unsigned bit_length(u128 bits) { return std::bit_width(static_cast<u64>(bits)); }

u128 reversed(Call& x) {
  u128 result = 0;
  for (unsigned bit = 0; bit < x.width(); ++bit) result = result << 1 | (x.a >> bit & 1);
  return result;
}

u128 top_bit(Call& x) {
  const unsigned length = bit_length(x.less(x.a, 0) ? ~x.number(x.a) : x.a);
  return length == 0 ? ~0U : x.variant != 0 ? x.width() - length : length - 1;
}

u128 field(Call& x) {
  if (x.b > 255 || x.c > 255) return x.unspecified();
  if (x.c == 0) return 0;
  return extended(x.number(x.a) >> at_most(x.b, 127), at_most(x.c, 127), x.is_signed);
}

u128 inserted(Call& x) {
  if (x.c > 255 || x.d > 255) return x.unspecified();
  const unsigned position = at_most(x.c, 64);
  const u128 mask = ones(x.d) << position;
  return (x.b & ~mask) | (x.a << position & mask);
}

u128 looked_up(Call& x) {
  u128 result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto literal = [row](u128 bits, unsigned bit) { return (row & bit) != 0 ? bits : ~bits; };
    if ((x.d >> row & 1) != 0) result |= literal(x.a, 4) & literal(x.b, 2) & literal(x.c, 1);
  }
  return result;
}

u128 permuted(const Call& x, u128 selectors) {
  u128 result = 0;
  for (unsigned place = 0; place < 4; ++place, selectors >>= 4) {
    const Signed byte = extended(joined(x) >> (8 * (selectors & 7)), 8, true);
    result |= ((selectors & 8) != 0 ? byte >> 8 & 255 : byte & 255) << (8 * place);
  }
  return result;
}

struct PermuteMode {
  const char* name;
  std::array<u32, 4> selectors;
};

constexpr auto permute_modes = std::to_array<PermuteMode>({
    {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}},
    {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
    {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}},
    {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
    {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}},
    {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}},
});

void add_logic(const Table& table, Type t) {
  const Table common = table.weighing(5);
  common.add("and.$t", t, {t, t}, "$1 & $2", "and.$b $0, $1, $2", MEANS(x.a & x.b));
  common.add("or.$t", t, {t, t}, "$1 | $2", "or.$b $0, $1, $2", MEANS(x.a | x.b));
  common.add("xor.$t", t, {t, t}, "$1 ^ $2", "xor.$b $0, $1, $2", MEANS(x.a ^ x.b));
  common.add("not.$t", t, {t}, "~$1", "not.$b $0, $1", MEANS(~x.a));
  table.add("cnot.$t", t, {t}, "!$1", "cnot.$b $0, $1", MEANS(x.a == 0));
  // PTX clamps a count that C++ leaves undefined.
  const Slot count{i32, width_of(t)};
  common.add("shl.checked.$t", t, {t, count}, "$1 << $2", "",
             MEANS(x.only_if(x.b < x.width(), shifted_left(x))));
  common.add("shl.$t", t, {t, count}, "", "shl.$b $0, $1, $2", MEANS(shifted_left(x)));
  for (const bool is_signed : both) {
    const Table signs = common.of(t, is_signed);
    signs.add("shr.checked.$t", t, {t, count}, "^1 >> $2", "",
              MEANS(x.only_if(x.b < x.width(), shifted_right(x))));
    signs.add("shr.$t", t, {t, count}, "", "shr.$t $0, $1, $2", MEANS(shifted_right(x)));
  }
}

void add_counts_and_fields(const Table& table, Type t) {
  const Table named = table.with("$l", t == i64 ? "ll" : "");
  named.add("popc.$t", i32, {t}, "__popc$l($1)", "popc.$b $0, $1",
            MEANS(std::popcount(static_cast<u64>(x.a))));
  named.add("clz.$t", i32, {t}, "__clz$l($1)", "clz.$b $0, $1", MEANS(x.width() - bit_length(x.a)));
  named.add("ffs.$t", i32, {t}, "__ffs$l($1)", "", MEANS(bit_length(x.a & -x.a)));
  named.add("brev.$t", t, {t}, "__brev$l($1)", "brev.$b $0, $1", reversed);
  const Slot count{i32, width_of(t)};
  table.weighing(2).add("bfi.$t", t, {t, t, count, count}, "", "bfi.$b $0, $1, $2, $3, $4",
                        inserted);
  for (const bool is_signed : both) {
    const Table signs = table.of(t, is_signed);
    signs.weighing(2).add("bfe.$t", t, {t, count, count}, "", "bfe.$t $0, $1, $2, $3", field);
    signs.add("bfind.$t", i32, {t}, "", "bfind.$t $0, $1", top_bit);
    signs.variant(1).add("bfind.shift.$t", i32, {t}, "", "bfind.shiftamt.$t $0, $1", top_bit);
  }
}

void add_clamping_or_wrapping(const Table& words, bool clamps) {
  const Table table = words.modified(false, clamps)
                          .with("$m", clamps ? "clamp" : "wrap")
                          .with("$c", clamps ? "c" : "");
  const Slot count{i32, 32};
  table.add("shf.l.$m", i32, {i32, i32, count}, "__funnelshift_l$c($1, $2, $3)",
            "shf.l.$m.b32 $0, $1, $2, $3", MEANS(joined(x) << funnel_count(x) >> 32));
  table.add("shf.r.$m", i32, {i32, i32, count}, "__funnelshift_r$c($1, $2, $3)",
            "shf.r.$m.b32 $0, $1, $2, $3", MEANS(joined(x) >> funnel_count(x)));
  table.add("bmsk.$m", i32, {count, count}, "", "bmsk.$m.b32 $0, $1, $2",
            MEANS(x.saturates ? ones(at_most(x.b, 32)) << at_most(x.a, 32)
                              : ones(x.b & 31) << (x.a & 31)));
  for (const bool is_signed : both) {
    table.of(i32, is_signed)
        .add("szext.$m.$t", i32, {i32, count}, "", "szext.$m.$t $0, $1, $2", [](Call& x) -> u128 {
          const unsigned kept = x.saturates ? at_most(x.b, 32) : x.b & 31;
          return kept == 0 ? 0 : extended(x.a, kept, x.is_signed);
        });
  }
}

}  // namespace

void add_bits(const Table& table) {
  for (const Type type : {i8, i16, i32, i64, i128}) {
    add_logic(table.of(type).in_ptx_if(type != i8 && type != i128), type);
  }
  for (const Type type : {i32, i64}) add_counts_and_fields(table.of(type), type);
  const Table words = table.of(i32);
  for (const bool clamps : both) add_clamping_or_wrapping(words, clamps);
  const Table common = words.weighing(3);
  common.add("lop3.u32", i32, {i32, i32, i32, {i32, 256, true}}, "", "lop3.b32 $0, $1, $2, $3, $4",
             looked_up);
  const Slot selectors{i32, 1 << 16};
  common.add("prmt.u32", i32, {i32, i32, selectors}, "", "prmt.b32 $0, $1, $2, $3",
             MEANS(permuted(x, x.c)));
  common.add("prmt.bytes", i32, {i32, i32, selectors}, "__byte_perm($1, $2, $3)", "",
             MEANS(permuted(x, x.c & 0x7777)));
  for (int mode = 0; mode < std::ssize(permute_modes); ++mode) {
    words.variant(mode)
        .with("$m", permute_modes[mode].name)
        .add("prmtmode.$m", i32, {i32, i32, {i32, 4}}, "", "prmt.b32.$m $0, $1, $2, $3",
             MEANS(permuted(x, permute_modes[x.variant].selectors[x.c & 3])));
  }
}

}  // namespace hunt
