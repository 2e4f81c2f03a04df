// Copies, comparisons, predicates and selections.
#include "operation.hpp"

namespace hunt {
namespace {

using enum Type;

enum Order : u8 { below = 1, equal = 2, above = 4, unordered = 8 };

struct Relation {
  const char* name;
  int holds_for;
  const char* cuda;
};

constexpr auto relations = std::to_array<Relation>({
    {"eq", equal, "^1 == ^2"},
    {"ne", below | above, "$1 < $2 || $1 > $2"},
    {"lt", below, "^1 < ^2"},
    {"le", below | equal, "^1 <= ^2"},
    {"gt", above, "^1 > ^2"},
    {"ge", above | equal, "^1 >= ^2"},
    {"equ", equal | unordered, "!($1 < $2 || $1 > $2)"},
    {"neu", below | above | unordered, "$1 != $2"},
    {"ltu", below | unordered, "!($1 >= $2)"},
    {"leu", below | equal | unordered, "!($1 > $2)"},
    {"gtu", above | unordered, "!($1 <= $2)"},
    {"geu", above | equal | unordered, "!($1 < $2)"},
    {"num", below | equal | above, "$1 == $1 && $2 == $2"},
    {"nan", unordered, "isnan($1) || isnan($2)"},
});

Order order_of(const Call& x, u128 a, u128 b) {
  if (!is_float(x.type)) return a == b ? equal : x.less(a, b) ? below : above;
  const Format format = x.format();
  const auto order = x.flushes ? ieee::compare(format, format.flushed(a), format.flushed(b))
                               : ieee::compare(format, a, b);
  return std::is_lt(order)   ? below
         : std::is_eq(order) ? equal
         : std::is_gt(order) ? above
                             : unordered;
}

bool holds(const Call& x) { return (order_of(x, x.a, x.b) & x.variant) != 0; }
u128 mask_if(bool condition) { return condition ? ~u128{0} : 0; }
u128 by_sign(Call& x) { return (order_of(x, x.c, 0) & (above | equal)) != 0 ? x.a : x.b; }

void add_comparison_of_words(const Table& table, Type t, const char* cuda) {
  table.weighing(8).add("cmp.$c$f.$t", flag, {t, t}, cuda, "setp.$c$f.$t $0, $1, $2",
                        MEANS(holds(x)));
  table.add("cmpand.$c$f.$t", flag, {t, t, flag}, "", "setp.$c.and$f.$t $0, $1, $2, $3",
            MEANS(holds(x) && x.c != 0));
  table.add("cmpand.ornot.$c$f.$t", flag, {t, t, flag}, "", "setp.$c.or$f.$t $0, $1, $2, !$3",
            MEANS(holds(x) || x.c == 0));
  table.add("cmpand.second.$c$f.$t", flag, {t, t, flag}, "", "setp.$c.xor$f.$t #p0|$0, $1, $2, $3",
            MEANS(holds(x) == (x.c != 0)));
  table.weighing(2).add("set.$c$f.$t", i32, {t, t}, "", "set.$c$f.u32.$t $0, $1, $2",
                        MEANS(mask_if(holds(x))));
  table.add("set.and.$c$f.$t", i32, {t, t, flag}, "", "set.$c.and$f.u32.$t $0, $1, $2, $3",
            MEANS(mask_if(holds(x) && x.c != 0)));
  table.add("set.one.$c$f.$t", f32, {t, t}, "", "set.$c$f.f32.$t $0, $1, $2",
            MEANS(holds(x) ? ieee::f32.one() : 0));
}

void add_comparison_of_halves(const Table& table, Type t, const Relation& relation) {
  const bool has_intrinsic = relation.holds_for != unordered && relation.holds_for != 7;
  const Table named = table.in_cuda_if(has_intrinsic).since(format_of(t) == ieee::bf16 ? 90 : 0);
  if (!is_pair(t)) {
    named.add("cmp.$c$f.$t", flag, {t, t}, "__h$c($1, $2)", "setp.$c$f.$t $0, $1, $2",
              MEANS(holds(x)));
    named.add("set.$c$f.$t", i32, {t, t}, "", "set.$c$f.u32.$t $0, $1, $2",
              MEANS(mask_if(holds(x))));
    named.add("set.one.$c$f.$t", t, {t, t}, "", t == f16 ? "set.$c$f.f16.f16 $0, $1, $2" : "",
              MEANS(holds(x) ? x.format().one() : 0));
    return;
  }
  named.in_parts(2).add("set.$c$f.$t", i32, {t, t}, "__h$c2_mask($1, $2)",
                        "set.$c$f.u32.$t $0, $1, $2", MEANS(mask_if(holds(x))));
  named.in_parts(2).add("set.one.$c$f.$t", t, {t, t}, "__h$c2($1, $2)", "set.$c$f.$t.$t $0, $1, $2",
                        MEANS(holds(x) ? x.format().one() : 0));
  named.add("cmp.$c$f.$t", flag, {t, t}, "__hb$c2($1, $2)",
            "setp.$c$f.$t #p0|#p1, $1, $2; and.pred $0, #p0, #p1",
            MEANS((order_of(x, x.a & 0xffff, x.b & 0xffff) & x.variant) != 0 &&
                  (order_of(x, x.a >> 16, x.b >> 16) & x.variant) != 0));
}

void add_comparisons(const Table& table, const Relation& relation) {
  const bool of_integers = (relation.holds_for & unordered) == 0 && relation.holds_for != 7;
  for (const Type type : {i8, i16, i32, i64, i128}) {
    for (const bool is_signed : both) {
      if (!of_integers) break;
      add_comparison_of_words(
          table.of(type, is_signed).modified(false, false).in_ptx_if(type != i8 && type != i128),
          type, relation.holds_for == (below | above) ? "^1 != ^2" : relation.cuda);
    }
  }
  for (const Type type : {f32, f64, f16, bf16, f16x2, bf16x2}) {
    for (const bool flushes : both) {
      if (flushes && (type == f64 || format_of(type) == ieee::bf16)) continue;
      const Table typed = table.of(type).modified(flushes, false).in_cuda_if(!flushes);
      if (is_half(type)) {
        add_comparison_of_halves(typed, type, relation);
      } else {
        add_comparison_of_words(typed, type, relation.cuda);
      }
    }
  }
}

void add_selections(const Table& table, Type t) {
  // A byte lives in a register of 16 bits.
  const Table held = table.with("$b", t == i8 ? "b16" : is_half(t) || is_integer(t) ? "$b" : "$t");
  held.weighing(2).add("copy.$t", t, {t}, "$1", "mov.$b $0, $1", MEANS(x.a));
  held.weighing(8).add("select.$t", t, {flag, t, t}, "$1 ? $2 : $3", "selp.$b $0, $2, $3, $1",
                       MEANS(x.a != 0 ? x.b : x.c));
  if (is_integer(t)) {
    held.weighing(3).add("count.$t", t, {flag}, "$1", "selp.$b $0, 1, 0, $1", MEANS(x.a));
    held.add("count.mask.$t", t, {flag}, "-($T)$1", "selp.$b $0, -1, 0, $1", MEANS(-x.a));
  }
  if (t == i8 || is_half(t)) return;
  const Table chosen = held.to(t);
  chosen.of(i32, true).add("slct.$s", t, {t, t, i32}, "", "slct.$s.s32 $0, $1, $2, $3", by_sign);
  for (const bool flushes : both) {
    chosen.of(f32)
        .modified(flushes, false)
        .add("slct$f.$s.f32", t, {t, t, f32}, "", "slct$f.$s.f32 $0, $1, $2, $3", by_sign);
  }
}

}  // namespace

void add_choices(const Table& table) {
  for (const Relation& relation : relations) {
    add_comparisons(table.variant(relation.holds_for).with("$c", relation.name), relation);
  }
  for (const Type type : {i8, i16, i32, i64, i128, f16, bf16, f32, f64, f16x2, bf16x2}) {
    add_selections(table.of(type).in_ptx_if(type != i128), type);
  }
  table.add("copy.pred", flag, {flag}, "$1", "mov.pred $0, $1", MEANS(x.a));
  const Table logic = table.weighing(3);
  logic.add("logic.and", flag, {flag, flag}, "$1 && $2", "and.pred $0, $1, $2", MEANS(x.a & x.b));
  logic.add("logic.or", flag, {flag, flag}, "$1 || $2", "or.pred $0, $1, $2", MEANS(x.a | x.b));
  logic.add("logic.xor", flag, {flag, flag}, "$1 != $2", "xor.pred $0, $1, $2", MEANS(x.a ^ x.b));
  logic.add("logic.not", flag, {flag}, "!$1", "not.pred $0, $1", MEANS(x.a ^ 1));
}

}  // namespace hunt
