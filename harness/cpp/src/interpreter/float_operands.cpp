#include "interpreter/float_operands.hpp"

namespace repro::interpreter {
namespace {

u64 half_operand(Thread& t, std::size_t index, unsigned half) {
  const std::string& choice = t.value(index).suffix;
  if (choice == "F32") return converted(f32, t.word(index), f16, Rounding::to_zero);
  const unsigned shift = choice == "H0_H0" ? 0 : choice == "H1_H1" ? 16 : 16 * half;
  return t.use(t.exact(index), 0xffffU << shift) >> shift;
}

}  // namespace

Rounding rounding_of(const Thread& t) {
  if (t.has("RZ") || t.has("TRUNC")) return Rounding::to_zero;
  if (t.has("RM") || t.has("FLOOR")) return Rounding::down;
  return t.has("RP") || t.has("CEIL") ? Rounding::up : Rounding::nearest;
}

Format half_format(const Thread& t) { return t.has("BF16_V2") || t.has("BF16") ? bf16 : f16; }

u64 float_operand(Thread& t, std::size_t index, Format format, unsigned half) {
  const Operand& operand = t.value(index);
  u64 number = format.width() == 16 ? half_operand(t, index, half) : t.read(index, format.width());
  // An instruction has room for the upper half of a double.
  if (format == f64 && operand.kind == Operand::Kind::immediate) number <<= 32;
  if (format.is_nan(number)) return number;
  if (operand.absolute) number = format.magnitude(number);
  if (operand.minus) number ^= format.sign();
  return t.has("FTZ") ? format.flushed(number) : number;
}

Format flushing(const Thread& t, Format format) {
  format.flushes = t.has("FTZ");
  return format;
}

u64 float_result(const Thread& t, Format format, u64 result) {
  if (!t.has("SAT")) return result;
  return format.is_nan(result) || format.is_negative(result) ? 0 : std::min(result, format.one());
}

u64 float_extreme(Thread& t, Format format, u64 a, u64 b) {
  const bool least = t.condition(0);
  if (format.is_nan(a) || format.is_nan(b)) {
    const u64 other = format.is_nan(a) ? b : a;
    return t.has("NAN") || format.is_nan(other) ? format.nan() : other;
  }
  return (format.rank(a) < format.rank(b)) == least ? a : b;
}

u64 with_payload(Thread& t, u64 result, std::initializer_list<u64> operands) {
  if (!f64.is_nan(result)) return result;
  constexpr u64 quiet = u64{1} << 51;
  u64 found = 0;
  for (const u64 operand : operands) {
    if (!f64.is_nan(operand)) continue;
    if (found != 0 && found != (operand | quiet)) t.doubt(Doubt::nan_payload);
    found = operand | quiet;
  }
  return found != 0 ? found : f64.sign() | f64.infinity() | quiet;
}

}  // namespace repro::interpreter
