#include "evaluator.hpp"

#include <algorithm>
#include <bit>

namespace hunt {
namespace {

u128 result_of(const Operation& operation, Call& call) {
  if (operation.parts == 1) return operation.meaning(call) & ones(width_of(operation.result));
  const unsigned width = 32 / operation.parts;
  const std::array whole{call.a, call.b, call.c};
  u128 result = 0;
  for (unsigned at = 0; at < 32; at += width) {
    call.a = whole[0] >> at & ones(width);
    call.b = whole[1] >> at & ones(width);
    call.c = whole[2] >> at & ones(width);
    result |= (operation.meaning(call) & ones(width)) << at;
  }
  return result;
}

// NOLINTBEGIN(misc-no-recursion)
class Run {
 public:
  Run(const Kernel& kernel, State& state)
      : kernel_(&kernel), state_(&state), ran_(kernel.statements.size()) {}

  bool whole() {
    range(0, ran_.size(), ones(kernel_->threads));
    // Code that never runs could hold what is undefined, and would cast doubt on a finding.
    for (std::size_t at = 0; at < ran_.size(); ++at) {
      if (kernel_->statements[at].kind == Kind::operation && !ran_[at]) return false;
    }
    return is_valid_;
  }

 private:
  /// Returns the lanes that have not left the loop around it.
  LaneMask range(std::size_t at, std::size_t end, LaneMask lanes) {
    for (; at < end && lanes != 0 && is_valid_; ++at) {
      const Statement& statement = kernel_->statements[at];
      ran_[at] = true;
      if (statement.kind == Kind::operation) is_valid_ = state_->execute(statement, lanes) == 0;
      if (statement.kind == Kind::leave) lanes &= ~state_->where(statement.operands[0]);
      if (!statement.opens_block()) continue;
      const Block block = block_at(*kernel_, at);
      if (statement.kind == Kind::loop) {
        loop(at, block.end, lanes);
      } else {
        const LaneMask taken = lanes & state_->where(statement.operands[0]);
        const LaneMask through = range(at + 1, block.middle, taken);
        lanes = through | range(block.middle + 1, block.end, lanes & ~taken);
      }
      at = block.end;
    }
    return lanes;
  }

  void loop(std::size_t at, std::size_t end, LaneMask lanes) {
    constexpr unsigned most_trips = 9;
    const Statement& statement = kernel_->statements[at];
    for (unsigned trip = 0; lanes != 0 && is_valid_; ++trip) {
      is_valid_ = trip <= most_trips;
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        if (trip >= state_->read(statement.operands[0], lane)) lanes &= ~lane_bit(lane);
        if ((lanes & lane_bit(lane)) != 0) state_->values[statement.target][lane] = trip;
      }
      lanes = range(at + 1, end, lanes);
    }
  }

  const Kernel* kernel_;
  State* state_;
  std::vector<bool> ran_;
  bool is_valid_ = true;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Record first_record() {
  Record record{};
  for (unsigned at = 0; at < record.size(); ++at) record[at] = 0x81 + at * 0x5b;
  return record;
}

State::State() {
  const Record first = first_record();
  memory.fill({{first, first, first, std::bit_cast<Record>(constant_words)}});
}

void State::declare(const Kernel& kernel) {
  while (values.size() < kernel.variables.size()) {
    const Variable& variable = kernel.variables[values.size()];
    Lanes& lanes = values.emplace_back(variable.values);
    for (unsigned lane = 0; variable.origin == Origin::thread && lane < warp_size; ++lane) {
      lanes[lane] = lane;
    }
  }
}

u128 State::read(const Operand& operand, unsigned lane) const {
  return operand.is_constant() ? operand.constant : values[operand.variable][lane];
}

LaneMask State::where(const Operand& flag) const {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (read(flag, lane) != 0) lanes |= lane_bit(lane);
  }
  return lanes;
}

LaneMask State::execute(const Statement& statement, LaneMask lanes) {
  const Operation& operation = *statement.operation;
  std::array<Lanes, 4> operands{};
  for (std::size_t index = 0; index < statement.operands.size(); ++index) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      operands[index][lane] = read(statement.operands[index], lane);
    }
  }
  const auto before = operation.writes_memory ? std::optional(memory) : std::nullopt;
  Lanes results = statement.target == no_variable ? Lanes{} : values[statement.target];
  LaneMask unspecified = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if ((lanes & lane_bit(lane)) == 0) continue;
    Call call{operation.mode,
              operands[0][lane],
              operands[1][lane],
              operands[2][lane],
              operands[3][lane],
              &operands,
              lane,
              &memory[lane]};
    results[lane] = result_of(operation, call);
    if (!call.specified) unspecified |= lane_bit(lane);
  }
  if (unspecified != 0 && before) memory = *before;
  if (unspecified == 0 && statement.target != no_variable) values[statement.target] = results;
  return unspecified;
}

std::optional<State> evaluate(const Kernel& kernel) {
  State state;
  state.declare(kernel);
  return Run(kernel, state).whole() ? std::optional(std::move(state)) : std::nullopt;
}

}  // namespace hunt
