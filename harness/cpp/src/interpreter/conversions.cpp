// Conversions between integers and floats, and among floats.
#include "interpreter/float_operands.hpp"

namespace repro::interpreter {
namespace {

struct IntegerType {
  unsigned width;
  bool is_signed;
};

IntegerType integer_type(const Thread& t) {
  if (t.has("S8") || t.has("U8")) return {8, t.has("S8")};
  if (t.has("S16") || t.has("U16")) return {16, t.has("S16")};
  if (t.has("S64") || t.has("U64")) return {64, t.has("S64")};
  return {32, !t.has("U32")};
}

Format float_type(const Thread& t) { return t.has("F64") ? f64 : t.has("F16") ? f16 : f32; }

void integer_to_float(Thread& t) {
  const auto [width, is_signed] = integer_type(t);
  const std::string& byte = t.value(1).suffix;  // B1 to B3
  const unsigned shift = byte.empty() ? 0 : 8 * (byte.back() - '0');
  const u64 number = width == 64 ? t.wide(1) : t.use(t.exact(1), low_bits(width) << shift) >> shift;
  const Format format = float_type(t);
  t.set(from_integer(format, extended(number, width, is_signed), rounding_of(t)), format.width());
}

void float_to_integer(Thread& t) {
  const auto [width, is_signed] = integer_type(t);
  const Format format = float_type(t);
  const u64 number = float_operand(t, 1, format);
  t.dismiss(Doubt::estimate);
  if (format.is_nan(number)) {
    t.set(t.has("NTZ") ? 0 : u64{1} << (width - 1), width);
    return;
  }
  const i128 greatest = low_bits(is_signed ? width - 1 : width);
  const i128 least = is_signed ? -greatest - 1 : 0;
  t.set(std::clamp(to_integer(format, number, rounding_of(t)), least, greatest), width);
}

void round_to_whole(Thread& t) {
  const Format format = float_type(t);
  const u64 number = float_operand(t, 1, format);
  const u64 all_whole_from = format.one() + (u64{format.fraction_bits} << format.fraction_bits);
  u64 result = number;
  if (format.is_nan(number)) {
    result = format == f64 ? with_payload(t, number, {number}) : format.nan();
  } else if (format.magnitude(number) < all_whole_from) {
    const i128 whole = to_integer(format, number, rounding_of(t));
    result = from_integer(format, whole, Rounding::nearest) | (number & format.sign());
  }
  t.set(result, format.width());
}

// Between floats and doubles a NaN keeps its sign and what fits of its payload.
u64 converted_nan(Format from, u64 number, Format to) {
  const u64 fraction = number << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
  const u64 quiet = u64{1} << (to.fraction_bits - 1);
  return (from.is_negative(number) ? to.sign() : 0) | to.infinity() | quiet | fraction;
}

void float_to_float(Thread& t) {
  const bool widens = t.instruction->mnemonic.find("F64.F32") != std::string::npos;
  const Format from = t.has("F64") && !widens ? f64 : f32;
  const Format to = widens ? f64 : t.has("F64") ? f32 : half_format(t);
  const u64 number = float_operand(t, 1, from);
  t.set(from.is_nan(number) && t.has("F64") ? converted_nan(from, number, to)
                                            : converted(from, number, to, rounding_of(t)),
        to.width());
}

void pack_floats(Thread& t) {
  set_halves(t, [&t](unsigned half) {
    return converted(f32, float_operand(t, 2 - half, f32), half_format(t), rounding_of(t));
  });
}

constexpr auto table = std::to_array<Semantics>({
    {"I2F", integer_to_float},
    {"I2FP", integer_to_float},
    {"F2I", float_to_integer},
    {"FRND", round_to_whole},
    {"F2F", float_to_float},
    {"F2FP", pack_floats},
});

}  // namespace

constexpr Family conversions = table;

}  // namespace repro::interpreter
