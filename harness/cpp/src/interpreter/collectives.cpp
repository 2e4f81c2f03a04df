// Instructions in which the lanes of a warp exchange values.
#include "interpreter/refusal.hpp"
#include "interpreter/thread.hpp"

namespace repro::interpreter {
namespace {

/// Nothing is written until every lane has read, since a result may replace an operand.
template <class Function>
void exchange(const Issue& issue, const Function& result_of) {
  const Warp& warp = *issue.warp;
  if ((warp.running.collective & warp.live & ~issue.lanes) != 0) {
    throw Refusal("lanes exchange values from different places in the code");
  }
  if (warp.may_have_merged) throw Refusal("lanes exchange values after a divergent recursion");
  std::array<std::pair<Word, Word>, warp_size> results;
  for_each_lane(issue.lanes, [&](unsigned lane) {
    Thread t(issue, lane);
    results.at(lane) = result_of(t);
  });
  for_each_lane(issue.lanes, [&](unsigned lane) {
    const Thread t(issue, lane);
    if (!t.instruction->values.empty()) t.set_exact(results.at(lane).first);
    if (!t.instruction->predicates.empty()) t.set_exact_predicate(0, results.at(lane).second);
  });
}

std::pair<Word, Word> results(const Thread& t, u32 value, bool predicate) {
  return {t.derived(value), t.derived(predicate ? 1 : 0)};
}

/// The source operand of another lane.
u64 in_lane(Thread& t, unsigned lane) {
  const Thread other(t, lane);
  return t.use(other.exact(1)) | (t.has("U64") ? u64{t.use(other.exact(1, 1))} << 32 : 0);
}

Lanes lanes_alike(Thread& t) {
  Lanes alike = 0;
  for_each_lane(t.lanes, [&](unsigned lane) {
    if (in_lane(t, lane) == in_lane(t, t.lane)) alike |= lane_bit(lane);
  });
  return alike;
}

void shuffle(const Issue& issue) {
  exchange(issue, [](Thread& t) {
    const auto lane = static_cast<int>(t.lane);
    const auto given = static_cast<int>(t.word(2) & 31);
    const auto segment = static_cast<int>(t.word(3) >> 8 & 31);
    const int bound = (lane & segment) | (static_cast<int>(t.word(3) & 31) & ~segment);
    int source = (lane & segment) | (given & ~segment);
    if (t.has("UP")) source = lane - given;
    if (t.has("DOWN")) source = lane + given;
    if (t.has("BFLY")) source = lane ^ given;
    const bool in_range = t.has("UP") ? source >= bound : source <= bound;
    if (!in_range) source = lane;
    auto found = results(t, 0, in_range);
    if (found.first.unknown != 0) return found;
    const bool takes_part = (t.lanes & lane_bit(source)) != 0;
    found.first = takes_part ? Thread(t, source).exact(1) : Word::doubtful(Doubt::absent_lane);
    return found;
  });
}

void vote(const Issue& issue) {
  const Lanes ayes = issue.lanes_where(issue.instruction->predicates.at(1), "a vote");
  const bool all = ayes == issue.lanes;
  const bool outcome = issue.has("ALL") ? all : issue.has("ANY") ? ayes != 0 : all || ayes == 0;
  exchange(issue, [&](Thread& t) { return results(t, ayes, outcome); });
}

void match(const Issue& issue) {
  exchange(issue, [](Thread& t) {
    const Lanes alike = lanes_alike(t);
    return results(t, t.has("ANY") || alike == t.lanes ? alike : 0, alike == t.lanes);
  });
}

void reduce(const Issue& issue) {
  exchange(issue, [](Thread& t) {
    const auto number = [&t](unsigned lane) {
      return extended(in_lane(t, lane), 32, t.has("S32"));
    };
    i128 total = number(first_lane(t.lanes));
    for_each_lane(t.lanes & (t.lanes - 1), [&](unsigned lane) {
      const i128 next = number(lane);
      total = t.has("SUM")   ? total + next
              : t.has("MIN") ? std::min(total, next)
              : t.has("MAX") ? std::max(total, next)
              : t.has("OR")  ? total | next
              : t.has("XOR") ? total ^ next
                             : total & next;
    });
    return results(t, total, false);
  });
}

// The predicate says that this lane's value is not the one taken, which may be any lane's.
void to_uniform(const Issue& issue) {
  exchange(issue, [](Thread& t) {
    const Word differs = t.derived(in_lane(t, first_lane(t.lanes)) != t.word(1) ? 1 : 0);
    if (lanes_alike(t) != t.lanes) t.doubt(Doubt::thread_order);
    return std::pair(t.derived(t.word(1)), differs);
  });
}

constexpr auto table = std::to_array<Semantics>({
    {"SHFL", shuffle},
    {"VOTE", vote},
    {"VOTEU", vote},
    {"MATCH", match},
    {"REDUX", reduce},
    {"CREDUX", reduce},
    {"R2UR", to_uniform},
});

}  // namespace

constexpr Family collectives = table;

}  // namespace repro::interpreter
