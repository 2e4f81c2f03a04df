// Integer arithmetic. A result is cut to its type's width afterwards.
#include "operation.hpp"

namespace hunt {
namespace {

using enum Type;

u128 wide_product(const Call& x) { return static_cast<u128>(x.number(x.a)) * x.number(x.b); }
u128 high_product(const Call& x) { return wide_product(x) >> x.width(); }
u128 product24(const Call& x) {
  return extended(x.a, 24, x.is_signed) * extended(x.b, 24, x.is_signed);
}
u128 distance(const Call& x) { return x.most(x.a, x.b) - x.least(x.a, x.b); }
u128 to_word(Signed number) { return clamped(number, 32, true); }
u128 at_least_zero(const Call& x, u128 bits) { return x.most(bits, 0); }

/// C++ leaves the overflow of a signed integer undefined.
u128 unless_overflow(Call& x, Signed exact) { return x.only_if(x.number(exact) == exact, exact); }

u128 whole_quotient(Call& x) {
  const bool overflows = x.is_signed && x.b == ones(x.width()) && x.a == u128{1} << (x.width() - 1);
  if (x.b == 0 || overflows) return x.unspecified();
  return x.is_signed ? x.number(x.a) / x.number(x.b) : x.a / x.b;
}

u128 carry_of_sum(const Call& x, u128 a, u128 b) {
  return ((a & ones(x.width())) + b) >> x.width();
}

void add_wrapping(const Table& table, Type t) {
  const Table common = table.weighing(6);
  common.add("add.$t", t, {t, t}, "$1 + $2", "add.$i $0, $1, $2", MEANS(x.a + x.b));
  common.add("sub.$t", t, {t, t}, "$1 - $2", "sub.$i $0, $1, $2", MEANS(x.a - x.b));
  common.add("neg.$t", t, {t}, "-$1", "neg.$i $0, $1", MEANS(-x.a));
  // Two narrow operands would be multiplied as int, and overflow.
  const Table widened = table.with("$u", t == i16 ? "(unsigned)" : "").weighing(3);
  widened.add("mul.$t", t, {t, t}, "$u$1 * $2", "mul.lo.$i $0, $1, $2", MEANS(x.a * x.b));
  widened.add("mad.$t", t, {t, t, t}, "$u$1 * $2 + $3", "mad.lo.$i $0, $1, $2, $3",
              MEANS(x.a * x.b + x.c));
}

void add_never_overflowing(const Table& table, Type t) {
  table.add("add.$t", t, {t, t}, "^1 + ^2", "",
            MEANS(unless_overflow(x, x.number(x.a) + x.number(x.b))));
  table.add("sub.$t", t, {t, t}, "^1 - ^2", "",
            MEANS(unless_overflow(x, x.number(x.a) - x.number(x.b))));
  table.add("mul.$t", t, {t, t}, "^1 * ^2", "", MEANS(unless_overflow(x, wide_product(x))));
  table.add("neg.$t", t, {t}, "-^1", "", MEANS(unless_overflow(x, -x.number(x.a))));
  table.add("abs.checked.$t", t, {t}, "abs(^1)", "",
            MEANS(unless_overflow(x, x.less(x.a, 0) ? -x.number(x.a) : x.number(x.a))));
}

void add_with_a_sign(const Table& table, Type t, bool is_signed) {
  const bool has_overload = t == i32 || t == i64;
  const Table common = table.weighing(4);
  common.add("min.$t", t, {t, t}, has_overload ? "min(^1, ^2)" : "^1 < ^2 ? $1 : $2",
             "min.$t $0, $1, $2", MEANS(x.least(x.a, x.b)));
  common.add("max.$t", t, {t, t}, has_overload ? "max(^1, ^2)" : "^1 > ^2 ? $1 : $2",
             "max.$t $0, $1, $2", MEANS(x.most(x.a, x.b)));
  if (is_signed) {
    common.add("abs.$t", t, {t}, "^1 < 0 ? -$1 : $1", "abs.$t $0, $1",
               MEANS(x.less(x.a, 0) ? -x.a : x.a));
  }
  const Table dividing = table.branching(t > i32).weighing(2);
  dividing.add("div.$t", t, {t, t}, "^1 / ^2", "div.$t $0, $1, $2", whole_quotient);
  dividing.add("rem.$t", t, {t, t}, "^1 % ^2", "rem.$t $0, $1, $2",
               MEANS(x.a - whole_quotient(x) * x.b));
  if (t == i8 || t == i128) return;

  const Table named = table.with("$u", is_signed ? "" : "u");
  named.in_cuda_if(has_overload)
      .add("mulhi.$t", t, {t, t}, t == i32 ? "__$umulhi(^1, ^2)" : "__$umul64hi(^1, ^2)",
           "mul.hi.$t $0, $1, $2", MEANS(high_product(x)));
  table.add("madhi.$t", t, {t, t, t}, "", "mad.hi.$t $0, $1, $2, $3", MEANS(high_product(x) + x.c));
  named.in_cuda_if(t == i32).add("sad.$t", t, {t, t, t}, "__$usad(^1, ^2, $3)",
                                 "sad.$t $0, $1, $2, $3", MEANS(distance(x) + x.c));
  const Type wide = integer_of(2 * width_of(t));
  const Table widening = table.to(wide, is_signed).in_ptx_if(t != i64).weighing(2);
  widening.add("mulwide.$t", wide, {t, t}, "($S)^1 * ^2", "mul.wide.$t $0, $1, $2",
               MEANS(wide_product(x)));
  widening.add("madwide.$t", wide, {t, t, wide}, "($S)^1 * ^2 + $3", "mad.wide.$t $0, $1, $2, $3",
               MEANS(wide_product(x) + x.c));
}

void add_carries(const Table& table, Type t) {
  const Table chain = table.with("$x", t == i32 ? "#r0" : "#l0");
  chain.add("addc.$t", t, {t, t, t, t}, "", "add.cc.$t $x, $1, $2; addc.$t $0, $3, $4",
            MEANS(x.c + x.d + carry_of_sum(x, x.a, x.b)));
  chain.add("subc.$t", t, {t, t, t, t}, "", "sub.cc.$t $x, $1, $2; subc.$t $0, $3, $4",
            MEANS(x.c - x.d - (x.a < x.b)));
  chain.add("addc.twice.$t", t, {t, t, t, t}, "",
            "add.cc.$t $x, $1, $2; addc.cc.$t $x, $3, $4; addc.$t $0, $x, 0",
            MEANS(x.c + x.d + carry_of_sum(x, x.a, x.b) +
                  carry_of_sum(x, x.c, x.d + carry_of_sum(x, x.a, x.b))));
  chain.add("subc.twice.$t", t, {t, t, t, t}, "",
            "sub.cc.$t $x, $1, $2; subc.cc.$t $x, $3, $4; subc.$t $0, $x, 0",
            MEANS(x.c - x.d - (x.a < x.b) - (x.c < x.d + (x.a < x.b))));
  for (const bool is_signed : both) {
    const Table signs = chain.of(t, is_signed);
    signs.add("madc.$t", t, {t, t, t, t}, "",
              "mad.lo.cc.$t $x, $1, $2, $3; madc.hi.$t $0, $1, $2, $4",
              MEANS(high_product(x) + x.d + carry_of_sum(x, wide_product(x), x.c)));
    signs.add("madc.high.$t", t, {t, t, t, t}, "",
              "mad.hi.cc.$t $x, $1, $2, $3; addc.$t $0, $x, $4",
              MEANS(high_product(x) + x.c + x.d + carry_of_sum(x, high_product(x), x.c)));
    signs.add("madc.low.$t", t, {t, t, t, t}, "", "add.cc.$t $x, $3, $4; madc.lo.$t $0, $1, $2, $x",
              MEANS(wide_product(x) + x.c + x.d + carry_of_sum(x, x.c, x.d)));
  }
}

void add_words(const Table& table, bool is_signed) {
  const Table named = table.with("$u", is_signed ? "" : "u");
  named.add("mul24.$t", i32, {i32, i32}, "__$umul24(^1, ^2)", "mul24.lo.$t $0, $1, $2",
            MEANS(product24(x)));
  table.add("mul24.hi.$t", i32, {i32, i32}, "", "mul24.hi.$t $0, $1, $2",
            MEANS(product24(x) >> 16));
  table.add("mad24.$t", i32, {i32, i32, i32}, "", "mad24.lo.$t $0, $1, $2, $3",
            MEANS(product24(x) + x.c));
  table.add("mad24.hi.$t", i32, {i32, i32, i32}, "", "mad24.hi.$t $0, $1, $2, $3",
            MEANS((product24(x) >> 16) + x.c));
  named.add("average.$t", i32, {i32, i32}, "__$uhadd(^1, ^2)", "",
            MEANS((x.number(x.a) + x.number(x.b)) >> 1));
  named.add("average.up.$t", i32, {i32, i32}, "__$urhadd(^1, ^2)", "",
            MEANS((x.number(x.a) + x.number(x.b) + 1) >> 1));
  table.add("max.three.$t", i32, {i32, i32, i32}, "__vimax3_$t(^1, ^2, ^3)", "",
            MEANS(x.most(x.most(x.a, x.b), x.c)));
  table.add("min.three.$t", i32, {i32, i32, i32}, "__vimin3_$t(^1, ^2, ^3)", "",
            MEANS(x.least(x.least(x.a, x.b), x.c)));
  if (!is_signed) return;
  table.add("addsat.$t", i32, {i32, i32}, "", "add.sat.s32 $0, $1, $2",
            MEANS(to_word(x.number(x.a) + x.number(x.b))));
  table.add("addsat.minus.$t", i32, {i32, i32}, "", "sub.sat.s32 $0, $1, $2",
            MEANS(to_word(x.number(x.a) - x.number(x.b))));
  table.add("madhi.sat.$t", i32, {i32, i32, i32}, "", "mad.hi.sat.s32 $0, $1, $2, $3",
            MEANS(to_word(x.number(high_product(x)) + x.number(x.c))));
  table.add("mad24.hi.sat.$t", i32, {i32, i32, i32}, "", "mad24.hi.sat.s32 $0, $1, $2, $3",
            MEANS(to_word(x.number(product24(x) >> 16) + x.number(x.c))));
  table.since(90).add("min.relu.$t", i32, {i32, i32}, "__vimin_s32_relu(^1, ^2)",
                      "min.relu.s32 $0, $1, $2", MEANS(at_least_zero(x, x.least(x.a, x.b))));
  table.since(90).add("max.relu.$t", i32, {i32, i32}, "__vimax_s32_relu(^1, ^2)",
                      "max.relu.s32 $0, $1, $2", MEANS(at_least_zero(x, x.most(x.a, x.b))));
}

}  // namespace

void add_integers(const Table& table) {
  for (const Type type : {i8, i16, i32, i64, i128}) {
    const Table sized = table.in_ptx_if(type != i8 && type != i128);
    add_wrapping(sized.of(type), type);
    for (const bool is_signed : both) add_with_a_sign(sized.of(type, is_signed), type, is_signed);
  }
  for (const Type type : {i32, i64}) {
    add_never_overflowing(table.of(type, true), type);
    add_carries(table.of(type), type);
  }
  for (const bool is_signed : both) add_words(table.of(i32, is_signed), is_signed);
}

}  // namespace hunt
