// Bytes and halves within a word: SIMD intrinsics, dot products and PTX's video instructions.
#include <algorithm>

#include "operation.hpp"

namespace hunt {
namespace {

using enum Type;

constexpr std::array video_names{"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vavrg"};

Signed video(int which, Signed a, Signed b) {
  const Signed sum = a + b;
  return std::array{sum,
                    a - b,
                    a < b ? b - a : a - b,
                    std::min(a, b),
                    std::max(a, b),
                    sum >= 0 ? (sum + 1) >> 1 : sum >> 1}[which];
}

u128 fitted(Call& x, Signed number) {
  // No ptxas saturates an unsigned sum of whole words.
  if (x.saturates && x.to == i32 && !x.to_signed && number >> 32 > 0) return x.unspecified();
  return x.saturates ? clamped(number, width_of(x.to), x.to_signed) : number;
}

Signed video_of_parts(const Call& x, u128 a, u128 b) {
  return video(x.variant, x.number(a), x.number(b));
}

u128 sum_of_parts(Call& x) {
  u128 sum = x.c;
  for (unsigned at = 0; at < 32; at += x.width()) sum += video_of_parts(x, x.a >> at, x.b >> at);
  return sum;
}

/// `variant` is the first byte of b that is used.
u128 dot_product(Call& x) {
  u128 sum = x.c;
  for (unsigned part = 0; part < 32 / x.width(); ++part) {
    sum += x.number(x.a >> (part * x.width())) *
           extended(x.b >> (8 * (part + x.variant)), 8, x.to_signed);
  }
  return sum;
}

void add_simd(const Table& table, Type part, bool is_signed) {
  const Table each = table.in_parts(32 / width_of(part)).with("$g", is_signed ? "s" : "u");
  const auto intrinsic = [&](const char* name, Meaning meaning) {
    each.with("$v", name).add("simd.$v$n", i32, {i32, i32}, "__v$v$n($1, $2)", "", meaning);
  };
  const auto unary = [&](const char* name, Meaning meaning) {
    each.with("$v", name).add("simd.$v$n", i32, {i32}, "__v$v$n($1)", "", meaning);
  };
  intrinsic("add$gs", MEANS(clamped(x.number(x.a) + x.number(x.b), x.width(), x.is_signed)));
  intrinsic("sub$gs", MEANS(clamped(x.number(x.a) - x.number(x.b), x.width(), x.is_signed)));
  intrinsic("absdiff$g", MEANS(x.most(x.a, x.b) - x.least(x.a, x.b)));
  intrinsic("min$g", MEANS(x.least(x.a, x.b)));
  intrinsic("max$g", MEANS(x.most(x.a, x.b)));
  intrinsic("avg$g", MEANS(video(5, x.number(x.a), x.number(x.b))));
  intrinsic("cmplt$g", MEANS(-static_cast<u128>(x.less(x.a, x.b))));
  intrinsic("cmpge$g", MEANS(-static_cast<u128>(!x.less(x.a, x.b))));
  intrinsic("setgt$g", MEANS(x.less(x.b, x.a)));
  intrinsic("setle$g", MEANS(!x.less(x.b, x.a)));
  table.variant(2)
      .with("$g", is_signed ? "s" : "u")
      .add("simd.sad$g$n", i32, {i32, i32}, "__vsad$g$n($1, $2)", "", sum_of_parts);
  if (is_signed) {
    unary("abs", MEANS(x.less(x.a, 0) ? -x.a : x.a));
    unary("neg", MEANS(-x.a));
    unary("absss", MEANS(clamped(video(2, x.number(x.a), 0), x.width(), true)));
    unary("negss", MEANS(clamped(-x.number(x.a), x.width(), true)));
  } else {
    intrinsic("add", MEANS(x.a + x.b));
    intrinsic("sub", MEANS(x.a - x.b));
    intrinsic("haddu", MEANS((x.a + x.b) >> 1));
    intrinsic("cmpeq", MEANS(-static_cast<u128>(x.a == x.b)));
    intrinsic("setne", MEANS(x.a != x.b));
  }
}

void add_integer_pairs(const Table& table, bool is_signed) {
  const Table each = table.in_parts(2).weighing(3);
  const Table native = each.since(90);
  native.add("pair.add.$t", i32, {i32, i32}, is_signed ? "" : "__vadd2($1, $2)",
             "add.$tx2 $0, @1, @2", MEANS(x.a + x.b));
  native.add("pair.min.$t", i32, {i32, i32}, "", "min.$tx2 $0, @1, @2", MEANS(x.least(x.a, x.b)));
  native.add("pair.max.$t", i32, {i32, i32}, "", "max.$tx2 $0, @1, @2", MEANS(x.most(x.a, x.b)));
  each.add("pair.max3.$t", i32, {i32, i32, i32}, "__vimax3_$tx2($1, $2, $3)", "",
           MEANS(x.most(x.most(x.a, x.b), x.c)));
  each.add("pair.addmin.$t", i32, {i32, i32, i32}, "__viaddmin_$tx2($1, $2, $3)", "",
           MEANS(x.only_if(x.number(x.a + x.b) == x.number(x.a) + x.number(x.b),
                           x.least((x.a + x.b) & 0xffff, x.c))));
  if (!is_signed) return;
  native.add("pair.min.relu", i32, {i32, i32}, "__vimin_s16x2_relu($1, $2)",
             "min.relu.s16x2 $0, @1, @2", MEANS(x.most(x.least(x.a, x.b), 0)));
  native.add("pair.max.relu", i32, {i32, i32}, "__vimax_s16x2_relu($1, $2)",
             "max.relu.s16x2 $0, @1, @2", MEANS(x.most(x.most(x.a, x.b), 0)));
}

void add_video(const Table& table, int which, bool is_signed, bool to_signed) {
  const Table named = table.variant(which)
                          .with("$v", video_names[which])
                          .with("$y", std::string(to_signed ? "s32" : "u32") +
                                          (is_signed ? ".s32.s32" : ".u32.u32"));
  for (const bool saturates : both) {
    const Table fitting = named.modified(false, saturates);
    for (const Type part : {i8, i16}) {
      const Table parts =
          fitting.of(part, is_signed).to(part, to_signed).with("$n", part == i8 ? "4" : "2");
      parts.in_parts(32 / width_of(part))
          .add("videos.$v$n.$y$z", i32, {i32, i32}, "", "$v$n.$y$z $0, @1, @2, @1",
               MEANS(fitted(x, video_of_parts(x, x.a, x.b))));
      parts.in_ptx_if(!saturates)
          .add("videos.$v$n.$y.add", i32, {i32, i32, i32}, "", "$v$n.$y.add $0, @1, @2, @3",
               sum_of_parts);
    }
    if (which == 5) continue;
    const Table whole = fitting.to(i32, to_signed);
    whole.of(i32, is_signed)
        .add("video.$v.$y$z", i32, {i32, i32}, "", "$v.$y$z $0, @1, @2",
             MEANS(fitted(x, video_of_parts(x, x.a, x.b))));
    whole.of(i16, is_signed)
        .add("video.$v.$y$z.h", i32, {i32, i32, i32}, "", "$v.$y$z.add $0, @1.h1, @2.h0, @3",
             MEANS(fitted(x, video_of_parts(x, x.a >> 16, x.b)) + x.c));
    whole.of(i8, is_signed)
        .add("video.$v.$y$z.b", i32, {i32, i32}, "", "$v.$y$z $0, @1.b0, @2.b3",
             MEANS(fitted(x, video_of_parts(x, x.a, x.b >> 24))));
  }
}

void add_dot_products(const Table& table, bool is_signed, bool to_signed) {
  const Table named = table.to(i32, to_signed)
                          .in_cuda_if(is_signed == to_signed)
                          .with("$y", is_signed ? "s32.$s" : "u32.$s");
  named.of(i8, is_signed)
      .add("dot.4.$y", i32, {i32, i32, i32}, "__dp4a(($S)$1, ($S)$2, ($S)$3)",
           "dp4a.$y $0, $1, $2, $3", dot_product);
  for (const bool high : both) {
    named.of(i16, is_signed)
        .variant(high ? 2 : 0)
        .with("$h", high ? "hi" : "lo")
        .add("dot.2.$h.$y", i32, {i32, i32, i32}, "__dp2a_$h(($S)$1, ($S)$2, ($S)$3)",
             "dp2a.$h.$y $0, $1, $2, $3", dot_product);
  }
}

}  // namespace

void add_packed(const Table& table) {
  for (const bool is_signed : both) {
    add_simd(table.of(i8, is_signed).with("$n", "4").weighing(2), i8, is_signed);
    add_simd(table.of(i16, is_signed).with("$n", "2").weighing(2), i16, is_signed);
    add_integer_pairs(table.of(i16, is_signed), is_signed);
    for (const bool to_signed : both) {
      add_dot_products(table, is_signed, to_signed);
      for (int which = 0; which < std::ssize(video_names); ++which) {
        add_video(table, which, is_signed, to_signed);
      }
    }
    const Table words = table.of(i32, true);
    words.to(i16, is_signed)
        .modified(false, true)
        .add("packsat.$s", i32, {i32, i32}, "", "cvt.pack.sat.$s.s32 $0, $1, $2",
             MEANS(fitted(x, x.number(x.a)) << 16 | (fitted(x, x.number(x.b)) & 0xffff)));
    words.to(i8, is_signed)
        .modified(false, true)
        .add("packsat.$s", i32, {i32, i32, i32}, "", "cvt.pack.sat.$s.s32.b32 $0, $1, $2, $3",
             MEANS(x.c << 16 | (fitted(x, x.number(x.a)) & 255) << 8 |
                   (fitted(x, x.number(x.b)) & 255)));
  }
}

}  // namespace hunt
