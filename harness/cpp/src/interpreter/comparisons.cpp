// Comparisons, to predicates or to registers.
#include "interpreter/float_operands.hpp"

namespace repro::interpreter {
namespace {

using Order = std::partial_ordering;

bool satisfies(const Thread& t, Order order) {
  if (order == Order::unordered) {
    return t.has("NAN") || t.has("EQU") || t.has("NEU") || t.has("LTU") || t.has("LEU") ||
           t.has("GTU") || t.has("GEU");
  }
  if (t.has("NUM")) return true;
  if (t.has("EQ") || t.has("EQU")) return order == 0;
  if (t.has("NE") || t.has("NEU")) return order != 0;
  if (t.has("LT") || t.has("LTU")) return order < 0;
  if (t.has("LE") || t.has("LEU")) return order <= 0;
  if (t.has("GT") || t.has("GTU")) return order > 0;
  return (t.has("GE") || t.has("GEU")) && order >= 0;
}

bool combined(const Thread& t, bool outcome, bool other) {
  if (t.has("AND")) return outcome && other;
  return t.has("OR") ? outcome || other : outcome != other;
}

void set_predicates(Thread& t, bool first, bool second) {
  const bool other = t.condition(2);
  t.set_predicate(0, combined(t, first, other));
  t.set_predicate(1, combined(t, second, other));
}

// With EX these are the upper words, and the last predicate has the outcome for the lower ones.
void compare_integers(Thread& t) {
  const unsigned width = t.has("S64") || t.has("U64") ? 64 : 32;
  const bool is_signed = !t.has("U32") && !t.has("U64");
  const i128 a = extended(t.read(0, width), width, is_signed);
  const i128 b = extended(t.read(1, width), width, is_signed);
  const bool outcome = t.has("EX") && a == b ? t.condition(3) : satisfies(t, a <=> b);
  set_predicates(t, outcome, !outcome);
}

bool holds_for(Thread& t, std::size_t first, Format format, unsigned half = 0) {
  return satisfies(t, compare(format, float_operand(t, first, format, half),
                              float_operand(t, first + 1, format, half)));
}

void compare_floats(Thread& t) {
  const bool outcome = holds_for(t, 0, f32);
  set_predicates(t, outcome, !outcome);
}

// MIN and MAX say whether to take the first operand, and whether both are NaN.
void compare_doubles(Thread& t) {
  if (!t.has("MIN") && !t.has("MAX")) {
    const bool outcome = holds_for(t, 0, f64);
    set_predicates(t, outcome, !outcome);
    return;
  }
  const u64 a = float_operand(t, 0, f64);
  const u64 b = float_operand(t, 1, f64);
  const bool better = t.has("MIN") ? f64.rank(a) < f64.rank(b) : f64.rank(a) > f64.rank(b);
  if (f64.is_nan(a) && f64.is_nan(b) && a != b) t.doubt(Doubt::nan_payload);
  set_predicates(t, !f64.is_nan(a) && (f64.is_nan(b) || better), f64.is_nan(a) && f64.is_nan(b));
}

void compare_halves(Thread& t) {
  set_predicates(t, holds_for(t, 0, half_format(t), 0), holds_for(t, 0, half_format(t), 1));
}

u64 truth(Thread& t, Format format, unsigned half) {
  if (!combined(t, holds_for(t, 1, format, half), t.condition(0))) return 0;
  return t.has("BF") ? format.one() : low_bits(format.width());
}

void float_truth(Thread& t) { t.set(truth(t, f32, 0)); }

void half_truths(Thread& t) {
  set_halves(t, [&t](unsigned half) { return truth(t, half_format(t), half); });
}

constexpr auto table = std::to_array<Semantics>({
    {"ISETP", compare_integers},
    {"FSETP", compare_floats},
    {"DSETP", compare_doubles},
    {"HSETP2", compare_halves},
    {"FSET", float_truth},
    {"HSET2", half_truths},
});

}  // namespace

constexpr Family comparisons = table;

}  // namespace repro::interpreter
