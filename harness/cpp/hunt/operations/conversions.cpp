// Conversions of value, casts of bits, packing and unpacking.
#include <algorithm>

#include "operations/float_rules.hpp"

namespace hunt {
namespace {

using enum Type;

/// As the intrinsics' names spell a type.
std::string word_for(Type type, bool is_signed = true) {
  constexpr std::array words{"",     "",         "char",  "short",  "int",   "ll",       "",
                             "half", "bfloat16", "float", "double", "half2", "bfloat162"};
  return std::string(is_signed ? "" : "u") + words[static_cast<u8>(type)];
}

// .ftz concerns only the side that is a float.
u64 source(const Call& x, u128 bits) { return x.type == f32 ? operand(x, bits) : bits; }

u128 to_float(Call& x, u128 bits) {
  // No ptxas flushes the operand here, which only directed rounding shows.
  if (x.to == f16 && x.rounding >= Rounding::down && source(x, bits) != bits)
    return x.unspecified();
  return result(x, format_of(x.to), x.flushes && x.to == f32, [&](Format format) {
    return ieee::converted(x.format(), source(x, bits), format, x.rounding);
  });
}

u128 to_integer_in_range(Call& x) {
  if (x.format().is_nan(x.a)) return x.unspecified();
  const Signed whole = ieee::to_integer(x.format(), x.a, x.rounding);
  return x.only_if(whole == clamped(whole, std::min(width_of(x.to), 64U), x.to_signed), whole);
}

u128 to_integer_clamped(Call& x) {
  if (x.format().is_nan(x.a))
    return x.type == f64 || x.to == i64 ? u128{1} << (width_of(x.to) - 1) : 0;
  return clamped(ieee::to_integer(x.format(), source(x, x.a), x.rounding), width_of(x.to),
                 x.to_signed);
}

u128 from_integer(Call& x) {
  const Signed number = x.number(x.a);
  if (x.type == i128 && (number >> 100) != (x.is_signed ? number >> 127 : 0))
    return x.unspecified();
  return ieee::from_integer(format_of(x.to), number, x.rounding);
}

// Compilers may treat a signalling NaN as a quiet one, or not.
u128 as_float(Call& x) {
  const Format format = format_of(x.to);
  const auto signals = [&](u64 bits) {
    return format.is_nan(bits) && (bits >> (format.fraction_bits - 1) & 1) == 0;
  };
  return x.only_if(!signals(x.a) && !(is_pair(x.to) && signals(x.a >> 16)), x.a);
}

// E4M3 has no infinity, and so is the lower half of a format with one more bit of exponent.
constexpr Format e5m2{5, 2};
constexpr Format e5m3{5, 3};
constexpr u64 e4m3_scale = u64{8} << 52;

u128 to_fp8(Call& x, u128 bits) {
  if (x.format().is_nan(bits)) return x.unspecified();
  const u64 size = ieee::converted(x.format(), x.format().magnitude(bits), ieee::f64, x.rounding);
  const u64 scaled = ieee::product_of(ieee::f64, size, ieee::f64.one() - e4m3_scale, x.rounding);
  const u64 code = x.variant == 4
                       ? std::min<u64>(ieee::converted(ieee::f64, scaled, e5m3, x.rounding), 0x7e)
                       : std::min<u64>(ieee::converted(ieee::f64, size, e5m2, x.rounding), 0x7b);
  return x.format().is_negative(bits) ? code | 0x80 : code;
}

u128 from_fp8(const Call& x, u128 bits) {
  if (x.variant != 4) return ieee::converted(e5m2, bits & 255, ieee::f16, x.rounding);
  if ((bits & 0x7f) == 0x7f) return ieee::f16.nan();
  const u64 scaled =
      ieee::converted(e5m3, (bits & 0x80) << 1 | (bits & 0x7f), ieee::f64, x.rounding);
  const u64 exact = ieee::product_of(ieee::f64, scaled, ieee::f64.one() + e4m3_scale, x.rounding);
  return ieee::converted(ieee::f64, exact, ieee::f16, x.rounding);
}

void add_between_integers(const Table& table, Type from, Type to) {
  const Table sized = table.in_ptx_if(from != i128 && to != i128).weighing(6);
  for (const bool is_signed : both) {
    const Table signs = sized.of(from, is_signed).to(to, is_signed);
    if (from < to || (from > to && !is_signed)) {
      signs.add("resize.$s.$t", to, {from}, "($S)^1", "cvt.$s.$t $0, $1", MEANS(x.number(x.a)));
    }
    if (from < to && to <= i64) {
      signs.weighing(3).add("extend.$s.$t", to, {to}, "($S)($T)$1", "cvt.$s.$t $0, @1",
                            MEANS(x.number(x.a)));
    }
    for (const bool to_signed : both) {
      const bool can_overflow = from > to || (is_signed ? !to_signed : from == to && to_signed);
      sized.of(from, is_signed)
          .to(to, to_signed)
          .in_ptx_if(can_overflow)
          .weighing(2)
          .add("clamp.$s.$t", to, {from}, "", "cvt.sat.$s.$t $0, $1",
               MEANS(clamped(x.number(x.a), width_of(x.to), x.to_signed)));
    }
  }
}

void add_halving(const Table& table, Type part) {
  const Type whole = integer_of(2 * width_of(part));
  const Table sized = table.of(part)
                          .to(whole)
                          .weighing(2)
                          .in_ptx_if(part == i16 || part == i32)
                          .with("$W", std::to_string(width_of(whole)))
                          .with("$x", part == i16 ? "#h0" : "#r0");
  sized.add("pack.$s", whole, {part, part}, "($S)$2 << $w | $1", "mov.b$W $0, {$1, $2}",
            MEANS(x.b << x.width() | x.a));
  sized.add("unpack.low.$s", part, {whole}, "", "mov.b$W {$0, $x}, @1", MEANS(x.a));
  sized.add("unpack.high.$s", part, {whole}, "$1 >> $w", "mov.b$W {$x, $0}, @1",
            MEANS(x.a >> x.width()));
}

void add_integer_and_float(const Table& table, Type whole, bool is_signed, Type real) {
  const Table named = table.with("$I", word_for(whole, is_signed))
                          .with("$F", word_for(real))
                          .in_ptx_if(whole != i128 && (whole != i8 || real != bf16))
                          .branching(whole == i128)
                          .weighing(3);
  const Table down = named.of(real).to(whole, is_signed);
  const Table up = named.of(whole, is_signed).to(real);
  if (!is_half(real)) {
    down.rounded(Rounding::to_zero)
        .add("toint.$s.$t", whole, {real}, "($S)$1", "", to_integer_in_range);
    up.add("tofloat.$s.$t", real, {whole}, "($S)^1", "", from_integer);
  }
  const bool has_intrinsic = whole == i32 || whole == i64 || (whole == i16 && is_half(real));
  for (const Rounding rounding : roundings) {
    down.rounded(rounding)
        .in_cuda_if(has_intrinsic)
        .add("toint.checked.$r.$s.$t", whole, {real}, "__$F2$I_$R($1)", "", to_integer_in_range);
    for (const bool flushes : both) {
      down.rounded(rounding)
          .modified(flushes, false)
          .in_ptx_if(!flushes || real == f32)
          .add("toint.$r$f.$s.$t", whole, {real}, "", "cvt.$ri$f.$s.$t $0, $1", to_integer_clamped);
    }
    const bool is_exact = whole == i32 && real == f64;
    up.rounded(rounding)
        .in_cuda_if(has_intrinsic && (!is_exact || rounding == Rounding::nearest))
        .add("tofloat.$r.$s.$t", real, {whole}, "__$I2$F_$R(^1)", "cvt.$r.$s.$t $0, $1",
             from_integer);
  }
}

const char* narrowing_in_cuda(Type narrow, Type wide, Rounding rounding) {
  if (rounding == Rounding::nearest && wide == f64)
    return narrow == f32 ? "(float)$1" : "__double2$N($1)";
  return narrow == f32 || wide == f32 ? "__$W2$N_$R($1)" : "";
}

void add_between_floats(const Table& table, Type narrow, Type wide) {
  const Table named = table.with("$N", word_for(narrow)).with("$W", word_for(wide)).weighing(4);
  for (const int modifiers : {0, 1, 2}) {
    const bool flushes = modifiers == 1;
    if (modifiers != 0 && (narrow == bf16 || (flushes && narrow != f32 && wide != f32))) continue;
    const Table modified = named.modified(flushes, modifiers == 2).in_cuda_if(modifiers == 0);
    modified.of(narrow).to(wide).add("refloat$f$z.$s.$t", wide, {narrow},
                                     narrow == f32 ? "(double)$1"
                                     : wide == f32 ? "__$N2float($1)"
                                                   : "",
                                     "cvt$f$z.$s.$t $0, $1", MEANS(to_float(x, x.a)));
    for (const Rounding rounding : roundings) {
      const char* cuda = narrowing_in_cuda(narrow, wide, rounding);
      modified.of(wide).to(narrow).rounded(rounding).add("refloat.$r$f$z.$s.$t", narrow, {wide},
                                                         cuda, "cvt.$r$f$z.$s.$t $0, $1",
                                                         MEANS(to_float(x, x.a)));
    }
  }
}

void add_pairs(const Table& table, Type half, Type pair) {
  const Table named = table.of(half).to(pair).with("$N", word_for(half)).weighing(6);
  named.add("pack.$s", pair, {half, half}, "__halves2$N2($1, $2)", "mov.b32 $0, {$1, $2}",
            MEANS(x.b << 16 | x.a));
  named.add("unpack.low.$s", half, {pair}, "__low2$N($1)", "mov.b32 {$0, #h0}, $1", MEANS(x.a));
  named.add("unpack.high.$s", half, {pair}, "__high2$N($1)", "mov.b32 {#h0, $0}, $1",
            MEANS(x.a >> 16));
  const Table moving = named.weighing(3);
  moving.add("swizzle.swap.$s", pair, {pair}, "__lowhigh2highlow($1)",
             "mov.b32 {#h0, #h1}, $1; mov.b32 $0, {#h1, #h0}", MEANS(x.a << 16 | x.a >> 16));
  moving.add("swizzle.lows.$s", pair, {pair, pair}, "__lows2$N2($1, $2)",
             "prmt.b32 $0, $1, $2, 0x5410", MEANS(x.b << 16 | (x.a & 0xffff)));
  moving.add("swizzle.highs.$s", pair, {pair, pair}, "__highs2$N2($1, $2)",
             "prmt.b32 $0, $1, $2, 0x7632", MEANS((x.b & 0xffff0000) | x.a >> 16));
  for (const Rounding rounding : {Rounding::nearest, Rounding::to_zero}) {
    const Table floats =
        named.of(f32).rounded(rounding).since(80).in_cuda_if(rounding == Rounding::nearest);
    floats.add("refloat.$r.$s", pair, {f32, f32}, "__floats2$N2_rn($1, $2)",
               "cvt.$r.$s.f32 $0, $2, $1", MEANS(to_float(x, x.b) << 16 | to_float(x, x.a)));
    floats.to(half).add("refloat.$r.relu.$s", half, {f32}, "", "cvt.$r.relu.$s.f32 $0, $1",
                        MEANS(rectified(x, format_of(x.to), to_float(x, x.a))));
  }
}

void add_cast(const Table& table, Type real, const char* to_bits, const char* from_bits) {
  const Type bits = integer_of(width_of(real));
  const Table named = table.of(real).to(real).weighing(3);
  named.add("bits.$t", bits, {real}, to_bits, "mov.$b $0, @1",
            MEANS(x.only_if(!holds_nan(x.type, x.a), x.a)));
  named.add("unbits.$t", real, {bits}, from_bits, "mov.$b $0, $1", as_float);
}

void add_fp8(const Table& table, int exponent_bits) {
  const Table named = table.variant(exponent_bits)
                          .needing(needs_fp8)
                          .since(90)
                          .with("$e", exponent_bits == 4 ? "e4m3" : "e5m2")
                          .with("$E", exponent_bits == 4 ? "__NV_E4M3" : "__NV_E5M2");
  named.of(f32).add("fp8.$e.f32", i16, {f32, f32},
                    "__nv_cvt_float2_to_fp8x2(make_float2($1, $2), __NV_SATFINITE, $E)",
                    "cvt.rn.satfinite.$ex2.f32 $0, $2, $1",
                    MEANS(to_fp8(x, x.b) << 8 | to_fp8(x, x.a)));
  named.of(f16).add("fp8.$e.f16x2", i16, {f16x2},
                    "__nv_cvt_halfraw2_to_fp8x2($1, __NV_SATFINITE, $E)",
                    "cvt.rn.satfinite.$ex2.f16x2 $0, $1",
                    MEANS(to_fp8(x, x.a >> 16) << 8 | to_fp8(x, x.a & 0xffff)));
  named.add("fp8.f16x2.$e", f16x2, {i16}, "__half2(__nv_cvt_fp8x2_to_halfraw2($1, $E))",
            "cvt.rn.f16x2.$ex2 $0, @1", MEANS(from_fp8(x, x.a >> 8) << 16 | from_fp8(x, x.a)));
}

}  // namespace

void add_conversions(const Table& table) {
  const auto having = [&](Type type) { return table.since(type == bf16 ? 90 : 0); };
  for (const Type whole : {i8, i16, i32, i64, i128}) {
    for (const Type to : {i8, i16, i32, i64, i128}) add_between_integers(table, whole, to);
    if (whole != i128) add_halving(table, whole);
    for (const Type real : {f16, bf16, f32, f64}) {
      for (const bool is_signed : both) add_integer_and_float(having(real), whole, is_signed, real);
    }
  }
  add_between_floats(table, f32, f64);
  for (const Type half : {f16, bf16}) {
    add_between_floats(having(half), half, f32);
    add_between_floats(having(half), half, f64);
    add_pairs(having(half), half, half == f16 ? f16x2 : bf16x2);
  }
  add_cast(table, f32, "__float_as_uint($1)", "__uint_as_float($1)");
  add_cast(table, f64, "__double_as_longlong($1)", "__longlong_as_double($1)");
  add_cast(table, f16, "__half_as_ushort($1)", "__ushort_as_half($1)");
  add_cast(table, bf16, "__bfloat16_as_ushort($1)", "__ushort_as_bfloat16($1)");
  add_cast(table, f16x2, "", "");
  add_cast(table, bf16x2, "", "");
  add_fp8(table, 4);
  add_fp8(table, 5);
}

}  // namespace hunt
