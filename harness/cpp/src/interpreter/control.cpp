// Branches, calls, reconvergence and barriers.
#include "interpreter/refusal.hpp"
#include "interpreter/thread.hpp"

namespace repro::interpreter {
namespace {

u32 mask_in(const Issue& issue, unsigned lane) {
  const Thread t(issue, lane);
  const u32 mask = certain(t.exact(0), "a mask of lanes");
  return t.value(0).inverted ? ~mask : mask;
}

/// Calls `action` with each value that `key` has among the lanes, and with the lanes that have it.
template <class Key, class Action>
void for_each_group(Lanes lanes, const Key& key, const Action& action) {
  while (lanes != 0) {
    const auto value = key(first_lane(lanes));
    Lanes group = 0;
    for_each_lane(lanes, [&](unsigned lane) { group |= key(lane) == value ? lane_bit(lane) : 0; });
    action(value, group);
    lanes &= ~group;
  }
}

// Of two sides, the one that stays runs first, unless the order is reversed.
void go_to(const Issue& issue, Lanes lanes, u64 target) {
  Warp& warp = *issue.warp;
  if (issue.block->grid->liberties.reverse_order && lanes != 0) {
    warp.split({warp.running.lanes & ~lanes, warp.running.next});
  }
  warp.split({lanes, target});
}

void branch(const Issue& issue) {
  const Instruction& instruction = *issue.instruction;
  const Warp& warp = *issue.warp;
  Lanes taking = issue.lanes;
  if (!instruction.predicates.empty()) {
    taking = issue.lanes_where(instruction.predicates[0], "a branch");
  }
  if (issue.has("U") && taking != 0 && taking != warp.running.lanes) {
    throw Refusal("lanes disagree on a uniform branch");
  }
  // Here the guard is part of the question: a lane that it leaves out counts as diverged.
  if (issue.has("DIV") || issue.has("CONV")) {
    const Lanes asked = instruction.values.size() == 2 ? mask_in(issue, first_lane(taking)) : ~0U;
    const bool diverged = (((asked & warp.live) | warp.running.lanes) & ~taking) != 0;
    if (diverged != issue.has("DIV")) return;
    taking = warp.running.lanes;
  }
  go_to(issue, taking, instruction.values.back().value);
}

// The target is the sum of the operands. A call is a jump: the code keeps its own return address.
void jump_from(const Issue& issue, u64 base) {
  const auto target_of = [&](unsigned lane) {
    Thread t(issue, lane);
    u64 target = base;
    for (std::size_t index = 0; index < t.instruction->values.size(); ++index)
      target += t.wide(index);
    certain(t.derived(0), "a jump");
    return target;
  };
  for_each_group(issue.lanes, target_of,
                 [&](u64 target, Lanes group) { issue.warp->split({group, target}); });
}

void jump(const Issue& issue) { jump_from(issue, 0); }

void jump_relative(const Issue& issue) { jump_from(issue, issue.warp->running.next); }

void exit_threads(const Issue& issue) { issue.warp->exit(issue.lanes); }

void yield(const Issue& issue) { issue.warp->yield(); }

void expect_reconvergence(Thread& t) {
  if (t.warp->reconverges_at(t.value(1).value)) t.warp->may_have_merged = true;
  t.set(t.lanes);
}

void reconverge(const Issue& issue) {
  Warp& warp = *issue.warp;
  warp.split({issue.lanes, warp.running.next, Wait::reconvergence,
              issue.instruction->values.at(0).number});
}

void leave_reconvergence(const Issue& issue) {
  Warp& warp = *issue.warp;
  const u32 barrier = issue.instruction->values.at(0).number;
  const Lanes members = mask_in(issue, first_lane(issue.lanes));
  for_each_lane(members, [&](unsigned lane) {
    if (warp.barriers.get(barrier, lane).bits == members) {
      warp.barriers.set(barrier, lane, {members & ~issue.lanes});
    }
  });
}

void move_barrier(Thread& t) {
  t.set_exact(t.exact(1));
  if (t.has("CLEAR")) t.warp->barriers.set(t.value(1).number, t.lane, {});
}

void synchronise_warp(const Issue& issue) {
  Warp& warp = *issue.warp;
  const bool collective = issue.has("COLLECTIVE");
  const Wait wait = collective || issue.has("EXCLUSIVE") ? Wait::lanes_apart : Wait::lanes;
  const auto members_of = [&](unsigned lane) {
    return issue.has("ALL") ? ~0U : mask_in(issue, lane);
  };
  for_each_group(issue.lanes, members_of, [&](Lanes members, Lanes group) {
    if ((group & ~members) != 0) throw Refusal("a thread is not in the mask that it waits for");
    warp.split({group, warp.running.next, wait, 0, members, collective ? members : 0});
  });
}

void end_collective(const Issue& issue) { issue.warp->running.collective = 0; }

void synchronise_block(const Issue& issue) {
  Block& block = *issue.block;
  if (issue.has("RED")) {
    using enum Block::Reduction;
    block.reduction = issue.has("POPC") ? count : issue.has("AND") ? all : any;
    block.voters += std::popcount(issue.lanes);
    block.ayes += std::popcount(issue.lanes_where(issue.instruction->predicates.at(0), "a vote"));
  }
  const u32 barrier = certain(Thread(issue, first_lane(issue.lanes)).exact(0), "a barrier");
  issue.warp->split({issue.lanes, issue.warp->running.next, Wait::barrier, barrier});
}

void read_reduction(Thread& t) {
  const u32 result = t.use(t.warp->reduction);
  t.set(result);
  if (!t.instruction->predicates.empty()) t.set_predicate(0, result != 0);
}

void do_nothing(const Issue& /*issue*/) {}

constexpr auto table = std::to_array<Semantics>({
    {"BRA", branch},
    {"BRX", jump_relative},
    {"CALL", jump},
    {"RET", jump},
    {"EXIT", exit_threads},
    {"YIELD", yield},
    {"NANOSLEEP", yield},
    {"BSSY", expect_reconvergence},
    {"BSYNC", reconverge},
    {"BREAK", leave_reconvergence},
    {"BMOV", move_barrier},
    {"WARPSYNC", synchronise_warp},
    {"ENDCOLLECTIVE", end_collective},
    {"BAR", synchronise_block},
    {"B2R", read_reduction},
    // Each instruction is complete, and seen by all, before the next begins.
    {"NOP", do_nothing},
    {"MEMBAR", do_nothing},
    {"ERRBAR", do_nothing},
    {"CGAERRBAR", do_nothing},
    {"DEPBAR", do_nothing},
    {"LDGDEPBAR", do_nothing},
    {"CCTL", do_nothing},
});

}  // namespace

constexpr Family control = table;

}  // namespace repro::interpreter
