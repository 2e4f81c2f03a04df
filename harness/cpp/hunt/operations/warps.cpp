// Operations of a whole warp, which is also the whole block.
#include "operation.hpp"

namespace hunt {
namespace {

using enum Type;

u128 of_lane(const Call& x, unsigned lane, unsigned operand = 0) {
  return (*x.operands)[operand][lane];
}

template <class Test>
u32 lanes_where(const Call& x, const Test& test) {
  u32 lanes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    lanes |= test(of_lane(x, lane)) ? 1U << lane : 0;
  return lanes;
}

u32 ballot(const Call& x) {
  return lanes_where(x, [](u128 vote) { return vote != 0; });
}

u32 matching(const Call& x) {
  return lanes_where(x, [&](u128 other) { return other == x.a; });
}

template <class Combine>
u128 reduced(const Call& x, const Combine& combine) {
  u128 total = of_lane(x, 0);
  for (unsigned lane = 1; lane < warp_size; ++lane) total = combine(total, of_lane(x, lane));
  return total;
}

/// `variant` is the width of a segment. A lane beyond its end stands for the thread itself.
u128 shuffled(Call& x, u128 from, bool may_look_back = false) {
  const unsigned first = x.lane & -x.variant;
  const bool is_inside = from < first + x.variant && (may_look_back || from >= first);
  return x.only_if(x.b < warp_size, of_lane(x, is_inside ? from : x.lane));
}

// A is 8 by 16 and B is 16 by 8. Four lanes hold a row of A or a column of B, and two sums each.
u128 matrix_product(Call& x) {
  u128 sums = 0;
  for (unsigned half = 0; half < 2; ++half) {
    const unsigned column = x.lane % 4 * 2 + half;
    Signed sum = extended(x.c >> (32 * half), 32, true);
    for (unsigned k = 0; k < 16; ++k) {
      sum += x.number(of_lane(x, x.lane / 4 * 4 + k / 4) >> (k % 4 * 8)) *
             extended(of_lane(x, column * 4 + k / 4, 1) >> (k % 4 * 8), 8, x.to_signed);
    }
    sums |= (sum & ones(32)) << (32 * half);
  }
  return sums;
}

void add_shuffles(const Table& table, int width) {
  const int segment = (32 - width) << 8;
  const Table named = table.variant(width)
                          .with("$n", std::to_string(width))
                          .with("$c", std::to_string(segment | 31))
                          .with("$C", std::to_string(segment));
  const Slot lane{i32, warp_size};
  named.add("shuffle.$n", i32, {i32, lane}, "__shfl_sync(~0u, $1, $2, $n)",
            "shfl.sync.idx.b32 $0, $1, $2, $c, -1",
            MEANS(shuffled(x, (x.lane & -x.variant) + x.b % x.variant)));
  named.add("shuffle.up.$n", i32, {i32, lane}, "__shfl_up_sync(~0u, $1, $2, $n)",
            "shfl.sync.up.b32 $0, $1, $2, $C, -1", MEANS(shuffled(x, x.lane - x.b)));
  named.add("shuffle.down.$n", i32, {i32, lane}, "__shfl_down_sync(~0u, $1, $2, $n)",
            "shfl.sync.down.b32 $0, $1, $2, $c, -1", MEANS(shuffled(x, x.lane + x.b)));
  named.add("shuffle.xor.$n", i32, {i32, lane}, "__shfl_xor_sync(~0u, $1, $2, $n)",
            "shfl.sync.bfly.b32 $0, $1, $2, $c, -1", MEANS(shuffled(x, x.lane ^ x.b, true)));
}

void add_reductions(const Table& table) {
  const auto reduction = [&](const char* name, const char* type, Meaning meaning) {
    table.of(i32, *type == 's')
        .with("$o", name)
        .with("$y", type)
        .add("reduce.$o.$y", i32, {i32}, "__reduce_$o_sync(~0u, ^1)", "redux.sync.$o.$y $0, $1, -1",
             meaning);
  };
  reduction("add", "u32", MEANS(reduced(x, [](u128 a, u128 b) { return a + b; })));
  reduction("and", "b32", MEANS(reduced(x, [](u128 a, u128 b) { return a & b; })));
  reduction("or", "b32", MEANS(reduced(x, [](u128 a, u128 b) { return a | b; })));
  reduction("xor", "b32", MEANS(reduced(x, [](u128 a, u128 b) { return a ^ b; })));
  for (const char* type : {"u32", "s32"}) {
    reduction("min", type, MEANS(reduced(x, [&](u128 a, u128 b) { return x.least(a, b); })));
    reduction("max", type, MEANS(reduced(x, [&](u128 a, u128 b) { return x.most(a, b); })));
  }
}

}  // namespace

void add_warps(const Table& table) {
  const Table warp = table.collective();
  for (const int width : {32, 8}) add_shuffles(warp, width);
  add_reductions(warp.since(80));
  warp.add("vote.ballot", i32, {flag}, "__ballot_sync(~0u, $1)", "vote.sync.ballot.b32 $0, $1, -1",
           MEANS(ballot(x)));
  warp.add("vote.all", flag, {flag}, "__all_sync(~0u, $1)", "vote.sync.all.pred $0, $1, -1",
           MEANS(ballot(x) == ~0U));
  warp.add("vote.any", flag, {flag}, "__any_sync(~0u, $1)", "vote.sync.any.pred $0, $1, -1",
           MEANS(ballot(x) != 0));
  warp.add("vote.uni", flag, {flag}, "__uni_sync(~0u, $1)", "vote.sync.uni.pred $0, $1, -1",
           MEANS(matching(x) == ~0U));
  for (const Type type : {i32, i64}) {
    warp.of(type).add("match.$t", i32, {type}, "__match_any_sync(~0u, $1)",
                      "match.any.sync.$b $0, $1, -1", MEANS(matching(x)));
  }
  const Table block = warp.branching();
  block.add("barrier.count", i32, {flag}, "__syncthreads_count($1)", "bar.red.popc.u32 $0, 0, $1",
            MEANS(__builtin_popcount(ballot(x))));
  block.needing(needs_exchange)
      .add("barrier.exchange", i32, {i32, {i32, warp_size}}, "exchange($1, $2 & 31)", "",
           MEANS(of_lane(x, x.b & 31)));
  for (const bool a_signed : both) {
    for (const bool b_signed : both) {
      warp.of(i8, a_signed)
          .to(i8, b_signed)
          .add("mma.$t.$s", i64, {i32, i32, i64}, "",
               "mov.b64 {#r0, #r1}, @3; mma.sync.aligned.m8n8k16.row.col.s32.$t.$s.s32 "
               "{#r2, #r3}, {@1}, {@2}, {#r0, #r1}; mov.b64 $0, {#r2, #r3}",
               matrix_product);
    }
  }
}

}  // namespace hunt
