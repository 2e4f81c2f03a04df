#include "interpreter/grid.hpp"

#include "interpreter/code.hpp"
#include "interpreter/refusal.hpp"
#include "interpreter/thread.hpp"

namespace repro::interpreter {
namespace {

// After so many instructions a warp lets the others run, since it may be waiting for one.
constexpr int turn = 10'000;

void execute(Block& block, Warp& warp) {
  Grid& grid = *block.grid;
  const auto cost = static_cast<u64>(std::popcount(warp.running.lanes));
  if (grid.steps_left < cost) throw OutOfSteps();
  grid.steps_left -= cost;
  Decoded& decoded = grid.code->at(warp.running.next);
  warp.running.next += instruction_bytes;

  Issue issue{&block, &warp, &decoded.instruction, warp.running.lanes};
  issue.lanes = issue.lanes_where(decoded.instruction.guard, "whether an instruction runs");
  if (issue.lanes == 0) return;
  const Semantics& semantics = grid.code->semantics_of(decoded);
  if (semantics.of_warp != nullptr) {
    semantics.of_warp(issue);
    return;
  }
  for (Lanes left = issue.lanes; left != 0;) {
    const unsigned lane =
        grid.liberties.reverse_order ? std::bit_width(left) - 1 : first_lane(left);
    Thread thread(issue, lane);
    semantics.of_thread(thread);
    left = decoded.instruction.is_uniform ? 0 : left & ~lane_bit(lane);
  }
}

bool take_turn(Block& block, Warp& warp) {
  int executed = 0;
  for (; executed < turn && warp.resume(block.grid->liberties.reverse_order); ++executed) {
    execute(block, warp);
  }
  return executed > 0;
}

Word reduction_of(const Block& block) {
  switch (block.reduction) {
    case Block::Reduction::count:
      return {block.ayes};
    case Block::Reduction::all:
      return {block.ayes == block.voters ? 1U : 0U};
    case Block::Reduction::any:
      return {block.ayes != 0 ? 1U : 0U};
    default:
      return Word::doubtful(Doubt::reg);
  }
}

// Nothing can run, so all that have not exited must be at one barrier.
void pass_barrier(Block& block, std::vector<Warp>& warps) {
  const u32 barrier = warps.front().awaited_barrier();
  for (Warp& warp : warps) {
    if (warp.waiting_at(barrier) != warp.live)
      throw Refusal("threads wait for one another forever");
    warp.leave_barrier();
    warp.reduction = reduction_of(block);
  }
  block.reduction = Block::Reduction::none;
  block.voters = block.ayes = 0;
}

void run_block(Grid& grid, u64 number) {
  Block block{&grid, position_in(grid.shape.grid, number), {grid.shared_bytes, Doubt::shared}};
  const auto threads = static_cast<u32>(volume_of(grid.shape.block));
  std::vector<Warp> warps;
  for (u32 first = 0; first < threads; first += warp_size) {
    warps.emplace_back(first, std::min(warp_size, threads - first), grid.entry);
  }
  if (grid.liberties.reverse_order) std::ranges::reverse(warps);
  while (!warps.empty()) {
    bool moved = false;
    for (Warp& warp : warps) moved = take_turn(block, warp) || moved;
    std::erase_if(warps, [](const Warp& warp) { return warp.live == 0; });
    if (!moved) pass_barrier(block, warps);
  }
}

}  // namespace

void run_grid(Grid& grid) {
  const u64 blocks = volume_of(grid.shape.grid);
  for (u64 count = 0; count < blocks; ++count) {
    run_block(grid, grid.liberties.reverse_order ? blocks - 1 - count : count);
  }
}

}  // namespace repro::interpreter
