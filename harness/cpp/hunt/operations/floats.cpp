// Arithmetic of float, double, half and bf16, the last two also in pairs.
#include <bit>
#include <cmath>

#include "operations/float_rules.hpp"

namespace hunt {
namespace {

using enum Type;

u128 negated(const Call& x, u128 bits) { return bits ^ x.format().sign(); }
bool is_finite(const Call& x, u128 bits) {
  return x.format().magnitude(bits) < x.format().infinity();
}

u128 sum(Call& x, u128 b) {
  return result(x, x.format(), x.flushes, [&](Format format) {
    return ieee::sum_of(format, operand(x, x.a), operand(x, b), x.rounding);
  });
}

u128 product(Call& x) {
  return result(x, x.format(), x.flushes, [&](Format format) {
    return ieee::product_of(format, operand(x, x.a), operand(x, x.b), x.rounding);
  });
}

u128 fused(Call& x) {
  return result(x, x.format(), x.flushes, [&](Format format) {
    return ieee::fused_multiply_add(format, operand(x, x.a), operand(x, x.b), operand(x, x.c),
                                    x.rounding);
  });
}

bool is_exact_product(Format format, u64 a, u64 b) {
  return ieee::product_of(format, a, b, Rounding::down) ==
         ieee::product_of(format, a, b, Rounding::up);
}

// With no rounding named, a product may be fused with a later sum: that must make no difference.
u128 fusable_product(Call& x) {
  return x.only_if(is_exact_product(x.format(), x.a, x.b), product(x));
}

// A value added to itself may become a product.
u128 fusable_sum(Call& x, u128 b) {
  const u128 total = sum(x, b);
  return x.only_if(x.a != b || is_finite(x, total) || !is_finite(x, b), total);
}

double host_double(const Call& x, u128 bits) {
  return std::bit_cast<double>(ieee::converted(x.format(), bits, ieee::f64, Rounding::nearest));
}

// A double has so many more digits than a float that rounding a quotient or root twice is harmless.
u128 from_host(const Call& x, double number) {
  return ieee::converted(ieee::f64, std::bit_cast<u64>(number), x.format(), Rounding::nearest);
}

// Division by a power of two may become a product.
u128 quotient(Call& x) {
  const u128 rounded = from_host(x, host_double(x, x.a) / host_double(x, x.b));
  int exponent = 0;
  const bool by_power = std::abs(std::frexp(host_double(x, x.b), &exponent)) == 0.5;
  const bool is_exact = ieee::product_of(x.format(), rounded, x.b, Rounding::nearest) == x.a;
  return x.only_if(!by_power || is_exact, rounded);
}

enum Extreme : u8 { maximum = 1, keeps_nan = 2, xor_sign = 4, zeros_open = 8 };

u128 extreme(Call& x) {
  const Format format = x.format();
  const bool of_magnitudes = (x.variant & xor_sign) != 0;
  const u64 a = operand(x, of_magnitudes ? format.magnitude(x.a) : x.a);
  const u64 b = operand(x, of_magnitudes ? format.magnitude(x.b) : x.b);
  if (format.is_nan(a) || format.is_nan(b)) {
    if ((x.variant & keeps_nan) != 0) return format.nan();
    return x.only_if(!of_magnitudes, format.is_nan(a) ? b : a);
  }
  if ((x.variant & zeros_open) != 0 && a != b && format.magnitude(a | b) == 0)
    return x.unspecified();
  const u64 chosen = (format.rank(a) < format.rank(b)) == ((x.variant & maximum) != 0) ? b : a;
  return of_magnitudes ? chosen | ((x.a ^ x.b) & format.sign()) : chosen;
}

u128 integral(Call& x) {
  const Format format = x.format();
  const u64 number = operand(x, x.a);
  const u64 whole_from = format.one() + (u64{format.fraction_bits} << format.fraction_bits);
  if (format.magnitude(number) >= whole_from) return number;
  return ieee::from_integer(format, ieee::to_integer(format, number, x.rounding), x.rounding) |
         (number & format.sign());
}

/// $A, $B, $M and $F name the intrinsics that add, subtract, multiply and fuse.
void add_arithmetic(const Table& table, Type t) {
  const Table common = table.weighing(5);
  common.add("add.$r$f$z.$t", t, {t, t}, "$A($1, $2)", "add.$r$f$z.$t $0, $1, $2",
             MEANS(sum(x, x.b)));
  common.add("sub.$r$f$z.$t", t, {t, t}, "$B($1, $2)", "sub.$r$f$z.$t $0, $1, $2",
             MEANS(sum(x, negated(x, x.b))));
  common.add("mul.$r$f$z.$t", t, {t, t}, "$M($1, $2)", "mul.$r$f$z.$t $0, $1, $2", product);
  common.add("mad.$r$f$z.$t", t, {t, t, t}, "$F($1, $2, $3)", "fma.$r$f$z.$t $0, $1, $2, $3",
             fused);
}

void add_fusable(const Table& table, Type t) {
  const bool half = is_half(t);
  table.add("add.$t", t, {t, t}, half ? "__hadd$x($1, $2)" : "$1 + $2", "add.$t $0, $1, $2",
            MEANS(fusable_sum(x, x.b)));
  table.add("sub.$t", t, {t, t}, half ? "__hsub$x($1, $2)" : "$1 - $2", "sub.$t $0, $1, $2",
            MEANS(fusable_sum(x, negated(x, x.b))));
  table.add("mul.$t", t, {t, t}, half ? "__hmul$x($1, $2)" : "$1 * $2", "mul.$t $0, $1, $2",
            fusable_product);
}

void add_signs_and_extremes(const Table& table, Type t, bool flushes) {
  const bool half = is_half(t);
  const Table common = table.modified(flushes, false).in_cuda_if(!flushes).weighing(5);
  common.add("neg$f.$t", t, {t}, half ? "__hneg$x($1)" : "-$1", "neg$f.$t $0, $1",
             MEANS(negated(x, operand(x, x.a))));
  common.add("abs$f.$t", t, {t}, half ? "__habs$x($1)" : "fabs($1)", "abs$f.$t $0, $1",
             MEANS(x.format().magnitude(operand(x, x.a))));
  for (const int which : {0, int{maximum}}) {
    const Table named = common.with("$m", which == 0 ? "min" : "max").since(half ? 80 : 0);
    named.variant(which).add("$m$f.$t", t, {t, t}, half ? "__h$m$x($1, $2)" : "",
                             "$m$f.$t $0, $1, $2", extreme);
    named.variant(which | zeros_open)
        .in_cuda_if(!half)
        .add("$m.c.$t", t, {t, t}, "f$m($1, $2)", "", extreme);
    if (t == f64) continue;
    named.variant(which | keeps_nan)
        .since(80)
        .add("$m$f.NaN.$t", t, {t, t}, half ? "__h$m$x_nan($1, $2)" : "", "$m$f.NaN.$t $0, $1, $2",
             extreme);
    named.variant(which | xor_sign)
        .since(86)
        .add("$m$f.xorsign.abs.$t", t, {t, t}, "", "$m$f.xorsign.abs.$t $0, $1, $2", extreme);
  }
}

void add_integral(const Table& table, Type t, Rounding rounding) {
  const Table named = table.rounded(rounding).weighing(2).with(
      "$n", std::array{"rint", "trunc", "floor", "ceil"}[static_cast<u8>(rounding)]);
  named.in_ptx_if(!is_pair(t))
      .add("round.$r.$t", t, {t}, is_half(t) ? "h$x$n($1)" : "$n($1)", "cvt.$ri.$t.$t $0, $1",
           integral);
  named.modified(true, false)
      .in_ptx_if(t == f32)
      .add("round.$r.ftz.$t", t, {t}, "", "cvt.$ri.ftz.$t.$t $0, $1", integral);
}

// Of a number that is finite and not zero.
u128 exponent(Call& x) {
  return x.only_if(is_finite(x, x.a) && x.format().magnitude(x.a) != 0,
                   std::ilogb(host_double(x, x.a)));
}

u128 rescaled(Call& x) {
  const Signed places = extended(x.b, 32, true);
  const u128 scaled = from_host(x, std::ldexp(host_double(x, x.a), static_cast<int>(places)));
  return x.only_if(places > -200 && places < 200 && x.format().flushed(scaled) == scaled, scaled);
}

u128 nearest_whole(Call& x) {
  const double whole =
      (x.variant == 0 ? std::rint(host_double(x, x.a)) : std::round(host_double(x, x.a)));
  return std::abs(whole) < 0x1p63 ? static_cast<long long>(whole) : x.unspecified();
}

// The functions of <cmath> that are exact.
void add_library(const Table& table, Type t) {
  table.add("exponent.$t", i32, {t}, "ilogb($1)", "", exponent);
  table.add("exponent.real.$t", t, {t}, "logb($1)", "",
            MEANS(from_host(x, std::logb(host_double(x, x.a)))));
  table.add("rescale.$t", t, {t, {i32, 40}}, "ldexp($1, (int)$2)", "", rescaled);
  table.add("toint.nearest.$t", i64, {t}, "llrint($1)", "", nearest_whole);
  table.variant(1).add("toint.away.$t", i64, {t}, "llround($1)", "", nearest_whole);
  table.add("round.nearby.$t", t, {t}, "nearbyint($1)", "", integral);
  table.add("tofloat.$t.pred", t, {flag}, "($T)$1", "", MEANS(x.a != 0 ? x.format().one() : 0));
}

void add_wide(const Table& table, Type t) {
  const Table named =
      table.with("$k", t == f32 ? "__f" : "__d").with("$K", t == f32 ? "__fmaf" : "__fma");
  for (const Rounding rounding : roundings) {
    const Table rounded = named.rounded(rounding)
                              .with("$A", "$kadd_$R")
                              .with("$B", "$ksub_$R")
                              .with("$M", "$kmul_$R")
                              .with("$F", "$K_$R");
    for (const int modifiers : {0, 1, 2, 3}) {
      if (t == f64 && modifiers != 0) break;
      add_arithmetic(
          rounded.modified((modifiers & 1) != 0, modifiers >= 2).in_cuda_if(modifiers == 0), t);
    }
  }
  table.add("mad.$t", t, {t, t, t}, "fma($1, $2, $3)", "", fused);
  table.weighing(2).add("copysign.$t", t, {t, t}, "copysign($1, $2)", "copysign.$t $0, $2, $1",
                        MEANS(x.only_if(!x.format().is_nan(x.b),
                                        x.format().magnitude(x.a) | (x.b & x.format().sign()))));
  table.add("round.away.$t", t, {t}, "round($1)", "",
            MEANS(from_host(x, std::round(host_double(x, x.a)))));
  table.add(
      "excess.$t", t, {t, t}, "fdim($1, $2)", "",
      MEANS(std::is_lteq(ieee::compare(x.format(), x.a, x.b)) ? 0
                                                              : fusable_sum(x, negated(x, x.b))));
  add_library(table, t);
  const Table slow = table.branching();
  slow.add("div.$t", t, {t, t}, "$1 / $2", "div.rn.$t $0, $1, $2", quotient);
  slow.add("sqrt.$t", t, {t}, "sqrt($1)", "sqrt.rn.$t $0, $1",
           MEANS(from_host(x, std::sqrt(host_double(x, x.a)))));
  const Table test = table.weighing(2);
  test.add("test.nan.$t", flag, {t}, "isnan($1)", "testp.notanumber.$t $0, $1",
           MEANS(x.format().is_nan(x.a)));
  test.add("test.number.$t", flag, {t}, "", "testp.number.$t $0, $1",
           MEANS(!x.format().is_nan(x.a)));
  test.add("test.finite.$t", flag, {t}, "isfinite($1)", "testp.finite.$t $0, $1",
           MEANS(is_finite(x, x.a)));
  test.add("test.infinite.$t", flag, {t}, "isinf($1)", "testp.infinite.$t $0, $1",
           MEANS(x.format().magnitude(x.a) == x.format().infinity()));
  test.add("test.subnormal.$t", flag, {t}, "", "testp.subnormal.$t $0, $1",
           MEANS(x.format().flushed(x.a) != x.a));
  test.add("test.sign.$t", flag, {t}, "signbit($1)", "",
           MEANS(x.only_if(!x.format().is_nan(x.a), x.format().is_negative(x.a))));
}

void add_narrow(const Table& table, Type t) {
  const Table nearest = table.rounded(Rounding::nearest);
  const bool is_f16 = format_of(t) == ieee::f16;
  const Table exact = nearest.with("$A", "__hadd$x_rn")
                          .with("$B", "__hsub$x_rn")
                          .with("$M", "__hmul$x_rn")
                          .with("$F", "__hfma$x");
  const Table clamping = nearest.with("$A", "__hadd$x_sat")
                             .with("$B", "__hsub$x_sat")
                             .with("$M", "__hmul$x_sat")
                             .with("$F", "__hfma$x_sat");
  add_arithmetic(exact.modified(false, false), t);
  add_arithmetic(clamping.modified(false, true).in_ptx_if(is_f16), t);
  for (const bool saturates : both) {
    add_arithmetic(exact.modified(true, saturates).in_cuda_if(false).in_ptx_if(is_f16), t);
  }
  table.since(80).add("mad.relu.$t", t, {t, t, t}, "__hfma$x_relu($1, $2, $3)",
                      "fma.rn.relu.$t $0, $1, $2, $3", MEANS(rectified(x, x.format(), fused(x))));
}

}  // namespace

void add_floats(const Table& table) {
  for (const Type type : {f32, f64, f16, bf16, f16x2, bf16x2}) {
    const bool is_bf16 = format_of(type) == ieee::bf16;
    const Table typed = table.of(type)
                            .in_parts(is_pair(type) ? 2 : 1)
                            .with("$x", is_pair(type) ? "2" : "")
                            .since(is_bf16 ? 90 : 0);
    add_fusable(typed, type);
    add_signs_and_extremes(typed, type, false);
    if (type != f64 && !is_bf16) add_signs_and_extremes(typed, type, true);
    for (const Rounding rounding : roundings) add_integral(typed, type, rounding);
    (is_half(type) ? add_narrow : add_wide)(typed, type);
  }
  table.of(f32).weighing(3).add(
      "saturate.f32", f32, {f32}, "__saturatef($1)", "cvt.sat.f32.f32 $0, $1",
      MEANS(x.a == x.format().sign() ? 0 : saturated(x, x.format(), x.a)));
  for (const Type type : {f16, f64}) {
    table.of(type).add("saturate.$t", type, {type}, "", "cvt.sat.$t.$t $0, $1",
                       MEANS(saturated(x, x.format(), x.a)));
  }
  table.of(f32).add("flush.f32", f32, {f32}, "", "cvt.ftz.f32.f32 $0, $1",
                    MEANS(x.format().flushed(x.a)));
}

}  // namespace hunt
