// Each statement is evaluated as it is added, and dropped if its result is not specified.
#include "generator.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "evaluator.hpp"
#include "repertoire.hpp"

namespace hunt {
namespace {

using enum Type;
using Operands = std::vector<Operand>;
using Stems = std::vector<std::string_view>;

constexpr LaneMask all_lanes = ~LaneMask{0};
constexpr std::size_t usual_statements = 18;

Operand constant_of(u128 value) { return {no_variable, value}; }

// NOLINTBEGIN(misc-no-recursion)
class Generator {
 public:
  Generator(const Wish& wish, Random& random)
      : wish_(wish), random_(&random), repertoire_(wish, random), kernel_{wish.language} {
    constant_chance_ = random.among(std::array{10, 25, 25, 40, 60});
    uniform_chance_ = random.among(std::array{0, 0, 0, 10, 30, 90});
    idiom_chance_ = random.among(std::array{0, 10, 25, 45, 80});
    deepest_ = random.among(std::array{1, 2, 2, 3, 4, 5});
    sign_chance_ = random.among(std::array{0, 5, 15, 35});
    block_chance_ = wish.may_wait ? 50 : random.among(std::array{0, 0, 15, 50});
  }

  std::optional<Kernel> whole() {
    while (kernel_.statements.size() < usual_statements && is_sound_) {
      if (chance(block_chance_)) {
        block();
      } else {
        root();
      }
    }
    return finished();
  }

  std::optional<Kernel> alone(const Operation& operation) {
    uniform_chance_ = 0;
    Operands operands;
    for (const Slot& slot : operation.operands) {
      operands.push_back(slot.is_immediate ? count(slot) : input(slot.type, slot.usual_limit));
    }
    return add(operation, operands) ? finished() : std::nullopt;
  }

 private:
  bool chance(unsigned percent) { return random_->percent(percent); }
  [[nodiscard]] Type type_of(int variable) const { return kernel_.variables[variable].type; }

  std::optional<Kernel> finished() {
    for (const int variable : visible_) {
      kernel_.variables[variable].is_stored |=
          kernel_.variables[variable].origin == Origin::computed &&
          (!is_read_[variable] || chance(4));
    }
    Kernel kernel = tidied(kernel_);
    const bool is_valid = is_sound_ && !kernel.statements.empty() && is_well_formed(kernel);
    return is_valid && evaluate(kernel) ? std::optional(std::move(kernel)) : std::nullopt;
  }

  int declare(const Variable& variable) {
    const int number = kernel_.add(variable);
    state_.declare(kernel_);
    is_read_.push_back(false);
    return number;
  }

  void append(Statement statement) {
    for (const Operand& operand : statement.operands) {
      if (!operand.is_constant()) is_read_[operand.variable] = true;
    }
    kernel_.statements.push_back(std::move(statement));
  }

  // Constants and inputs draw on one palette, so that they meet in comparisons.
  u128 value(Type type, unsigned palette_chance) {
    auto& palette = palettes_[static_cast<u8>(type)];
    while (palette.size() < 3) palette.push_back(edge_value(*random_, type));
    if (!chance(palette_chance)) return edge_value(*random_, type);
    const u128 chosen = random_->among(palette);
    return chance(65) ? chosen : related_value(*random_, type, chosen);
  }

  Operand constant(Type type) {
    return constant_of(palettes_[static_cast<u8>(type)].emplace_back(value(type, 40)));
  }

  Operand count(const Slot& slot) {
    const unsigned limit = slot.usual_limit;
    if (!slot.is_immediate && chance(12)) return constant_of(random_->below(2 * limit + 1));
    const unsigned any = random_->below(limit);
    if (limit > 128) return constant_of(chance(30) ? any & 0x7777 : any);
    return constant_of(random_->among(std::array{any, any, any & ~7U, limit - 1, limit / 2, 1U}));
  }

  Operand input(Type type, unsigned limit = 0) {
    Variable variable{type, Origin::loaded};
    for (u128& lane : variable.values)
      lane = limit != 0 ? random_->below(limit + 2) : value(type, 25);
    if (can_be_parameter(type) && chance(uniform_chance_)) {
      variable.origin = Origin::parameter;
      variable.values.fill(u128{variable.values[0]});
    } else if (type == i32 && !kernel_.statements.empty() && chance(4)) {
      variable.origin = Origin::thread;
    }
    return {visible_.emplace_back(declare(variable))};
  }

  /// Mostly a recent one.
  std::optional<Operand> existing(Type type) {
    std::optional<Operand> found;
    for (std::size_t at = visible_.size(); at-- > 0;) {
      if (type_of(visible_[at]) != type) continue;
      found = Operand{visible_[at]};
      if (chance(40)) break;
    }
    return found;
  }

  Operand leaf(Type type) {
    const auto found = chance(65) ? existing(type) : std::nullopt;
    return found ? *found : input(type);
  }

  Operand expression(Type type, int depth) {
    if (type != flag && depth <= 0) return leaf(type);
    if (type == flag && depth < -1) return leaf(type);
    if (chance(idiom_chance_)) {
      if (const auto made = idiom(type, depth - 1)) return *made;
    }
    const Operation& operation = *repertoire_.giving(type);
    const auto made = add(operation, operands_for(operation, depth - 1));
    return made ? *made : leaf(type);
  }

  Operand operand(const Slot& slot, int depth) {
    const Type type = slot.type;
    if (slot.usual_limit != 0) {
      if (slot.is_immediate || chance(70)) return count(slot);
      if (chance(30)) return input(type, slot.usual_limit);
      const Operand any = expression(type, depth);
      if (chance(30)) return any;
      return add(plain_operation("and", type), {any, constant_of(slot.usual_limit - 1)})
          .value_or(any);
    }
    if (type != flag && chance(constant_chance_)) {
      const Operand fixed = constant(type);
      return chance(6) ? add(plain_operation("copy", type), {fixed}).value_or(fixed) : fixed;
    }
    const auto again = chance(20) ? existing(type) : std::nullopt;
    const Operand made = again ? *again : expression(type, chance(25) ? 0 : depth);
    return chance(sign_chance_) ? with_sign(made, type) : made;
  }

  // What a machine instruction can do to an operand for free.
  Operand with_sign(const Operand& operand, Type type) {
    const Stems stems{"neg", "neg", "abs", is_float(type) ? "swizzle" : "not", "extend"};
    return apply(stems, type, {operand, operand}).value_or(operand);
  }

  Operands operands_for(const Operation& operation, int depth) {
    Operands operands;
    for (const Slot& slot : operation.operands) {
      const std::size_t earlier = random_->below(operands.size() + 1);
      const bool repeats = earlier < operands.size() && !slot.is_immediate &&
                           operation.operands[earlier].type == slot.type && chance(15);
      operands.push_back(repeats ? operands[earlier] : operand(slot, depth));
    }
    const bool all_constant = std::ranges::all_of(operands, &Operand::is_constant);
    if (all_constant && !operands.empty() && chance(75)) {
      operands[0] = expression(operation.operands[0].type, depth);
    }
    return operands;
  }

  /// An operation of one of these stems. Its operands of type `from` are `given`, in order.
  std::optional<Operand> apply(const Stems& stems, Type type, const Operands& given,
                               Type from = none) {
    if (from == none) from = type;
    const Operation* operation = repertoire_.of_stem(random_->among(stems), type, from);
    if (operation == nullptr) return std::nullopt;
    Operands operands;
    std::size_t used = 0;
    for (const Slot& slot : operation->operands) {
      const bool is_given = slot.type == from && used < given.size() && !slot.is_immediate;
      operands.push_back(is_given ? given[used++] : operand(slot, 0));
    }
    return add(*operation, operands);
  }

  Operands shuffled(const Operand& a, const Operand& b) {
    return chance(50) ? Operands{a, b} : Operands{b, a};
  }

  std::optional<Operand> idiom(Type type, int depth) {
    if (type == flag) return echo(type);
    const Operand x = expression(type, depth);
    switch (random_->below(is_integer(type) ? 8 : 6)) {
      case 0:
      case 1:
        return choice(type, x);
      case 2: {
        const auto once = apply({"min", "max"}, type, shuffled(x, constant(type)));
        return apply({"min", "max"}, type, shuffled(once.value_or(x), constant(type)));
      }
      case 3:
        return undoing(type, x);
      case 4:
        return echo(type);
      case 5:
        return test_as_number(type, x);
      case 6:
        return two_shifts(type, x);
      default:
        return with_known_bits(type, x);
    }
  }

  // Such selections look like a minimum, an absolute value or a saturation, and most are none.
  std::optional<Operand> choice(Type type, const Operand& x) {
    const Operand y = chance(40) ? leaf(type) : chance(50) ? constant_of(0) : constant(type);
    const auto condition = apply({"cmp"}, flag, shuffled(x, y), type);
    if (!condition) return std::nullopt;
    const auto arm = [&](const Operand& like) {
      if (chance(60)) return like;
      if (like.is_constant() && chance(50))
        return constant_of(related_value(*random_, type, like.constant));
      if (chance(60)) return with_sign(x, type);
      return apply({"sub", "add"}, type, shuffled(x, y)).value_or(like);
    };
    const Operand first = arm(x);
    const Operands arms = shuffled(first, arm(y));
    return add(plain_operation("select", type), {*condition, arms[0], arms[1]});
  }

  // A second operation with the same operand may look as if it undid the first.
  std::optional<Operand> undoing(Type type, const Operand& x) {
    const Stems stems = chance(60)         ? Stems{"add", "sub", "add", "sub", "addsat"}
                        : is_integer(type) ? Stems{"mul", "div", "rem", "xor", "and", "or"}
                                           : Stems{"mul", "mad", "add", "min", "max"};
    const Operand y = chance(50) ? leaf(type) : constant(type);
    const Operand once = apply(stems, type, shuffled(x, y)).value_or(x);
    return apply(stems, type, shuffled(once, chance(70) ? y : x));
  }

  // An earlier statement's operands, for another operation that takes them.
  std::optional<Operand> echo(Type type) {
    if (kernel_.statements.empty()) return std::nullopt;
    const std::size_t back = random_->below(std::min<std::size_t>(kernel_.statements.size(), 5));
    const Statement earlier = kernel_.statements[kernel_.statements.size() - 1 - back];
    if (earlier.kind != Kind::operation || earlier.operands.empty()) return std::nullopt;
    const Type from = earlier.slot(0).type;
    Operands given;
    for (std::size_t index = 0; index < earlier.operands.size(); ++index) {
      const Operand& one = earlier.operands[index];
      const bool is_visible = one.is_constant() || std::ranges::count(visible_, one.variable) != 0;
      if (earlier.slot(index).type == from && is_visible) given.push_back(one);
    }
    if (chance(25)) std::ranges::reverse(given);
    return apply({earlier.operation->stem(), repertoire_.giving(type)->stem()}, type, given, from);
  }

  // A test that the range of its operand seems to decide.
  std::optional<Operand> test_as_number(Type type, const Operand& x) {
    const u128 seen = state_.read(x, random_->below(warp_size));
    const u128 bound = chance(30) ? 0 : chance(50) ? seen : related_value(*random_, type, seen);
    const auto condition = apply({"cmp"}, flag, shuffled(x, constant_of(bound)), type);
    if (!condition) return std::nullopt;
    const Operand first = constant(type);
    return add(plain_operation("select", type), {*condition, first, constant(type)});
  }

  std::optional<Operand> shift(const Stems& stems, Type type, const Operand& x, u128 places) {
    const Operation* operation = repertoire_.of_stem(random_->among(stems), type, type);
    return operation != nullptr ? add(*operation, {x, constant_of(places)}) : std::nullopt;
  }

  std::optional<Operand> two_shifts(Type type, const Operand& x) {
    const unsigned width = width_of(type);
    const u128 places = count({i32, width}).constant % width;
    const Operand left = shift({"shl", "shl", "shr"}, type, x, places).value_or(x);
    if (chance(45))
      return shift({"shr", "shr", "shl"}, type, left, chance(50) ? places : random_->below(width));
    const Operand right =
        shift({"shr"}, type, chance(70) ? x : leaf(type), width - places).value_or(x);
    return apply({"or", "xor", "add", "sub"}, type, shuffled(left, right));
  }

  std::optional<Operand> with_known_bits(Type type, Operand x) {
    if (chance(50)) x = shift({"shl", "shr"}, type, x, random_->below(width_of(type))).value_or(x);
    return apply({"and", "or"}, type, {x, constant(type)});
  }

  std::optional<Operand> add(const Operation& operation, const Operands& operands,
                             int target = no_variable) {
    if (operation.is_collective && depth_ > 0) return std::nullopt;
    const bool is_new = target == no_variable && operation.result != none;
    Statement statement{Kind::operation, &operation, is_new ? declare({operation.result}) : target,
                        operands};
    LaneMask unspecified = state_.execute(statement, lanes_);
    for (int attempt = 0;
         unspecified != 0 && attempt < 8 && redraw(statement, unspecified, attempt); ++attempt) {
      unspecified = state_.execute(statement, lanes_);
    }
    if (unspecified != 0 && give_up_lanes(unspecified))
      unspecified = state_.execute(statement, lanes_);
    if (unspecified != 0) return std::nullopt;
    if (is_new) visible_.push_back(statement.target);
    const Operand result{statement.target};
    append(std::move(statement));
    return result;
  }

  /// Gives other values to inputs that nothing has read yet.
  bool redraw(const Statement& statement, LaneMask lanes, int attempt) {
    bool changed = false;
    for (const auto& [number, constant] : statement.operands) {
      if (number == no_variable || is_read_[number]) continue;
      Variable& variable = kernel_.variables[number];
      if (variable.origin != Origin::loaded || variable.is_stored) continue;
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        if ((lanes & lane_bit(lane)) == 0) continue;
        variable.values[lane] = (attempt < 2 ? edge_value : tame_value)(*random_, variable.type);
      }
      state_.values[number] = variable.values;
      changed = true;
    }
    return changed;
  }

  /// Makes a few lanes copies of a good one. Where lanes can tell, the last evaluation fails.
  bool give_up_lanes(LaneMask lanes) {
    if (depth_ > 0 || std::popcount(lanes) > spare_lanes_) return false;
    spare_lanes_ -= std::popcount(lanes);
    const unsigned good = std::countr_one(lanes);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if ((lanes & lane_bit(lane)) == 0) continue;
      for (Variable& variable : kernel_.variables) variable.values[lane] = variable.values[good];
      for (Lanes& values : state_.values) values[lane] = values[good];
      state_.memory[lane] = state_.memory[good];
    }
    return true;
  }

  void root() {
    const Type type = chance(10) ? flag : repertoire_.favourite_type();
    if (type == none) {
      const Operation& operation = *repertoire_.giving(none);
      add(operation, operands_for(operation, 1));
    } else {
      expression(type, deepest_ - static_cast<int>(random_->below(2) % deepest_));
    }
  }

  void assign(int target) {
    const Type type = type_of(target);
    const Operation& operation =
        chance(25) ? plain_operation("copy", type) : *repertoire_.giving(type);
    Operands operands = operands_for(operation, static_cast<int>(random_->below(3)));
    const std::size_t place = random_->below(operands.size() + 1);
    if (place < operands.size() && operation.operands[place].type == type && operands.size() > 1 &&
        operation.operands[place].usual_limit == 0) {
      operands[place] = {target};
    }
    if (add(operation, operands, target)) is_read_[target] = false;
  }

  /// A variable that a block can change.
  int accumulator() {
    Type type = repertoire_.favourite_type();
    if (type == none) type = i32;
    const Operand start = operand(type, 1);
    return add(plain_operation("copy", type), {start}).value_or(Operand{}).variable;
  }

  void body(LaneMask lanes, const std::vector<int>& targets, Kind kind) {
    const LaneMask outer = std::exchange(lanes_, lanes);
    const std::size_t known = visible_.size();
    ++depth_;
    if (kind != Kind::guard && depth_ < 2 && chance(25)) block(targets);
    if (chance(20)) root();
    for (const int target : targets) assign(target);
    if (kind == Kind::loop && chance(30))
      append({Kind::leave, nullptr, no_variable, {expression(flag, 1)}});
    --depth_;
    visible_.resize(known);
    lanes_ = outer;
  }

  void block(std::vector<int> targets = {}) {
    for (unsigned left = targets.empty() ? 1 + random_->below(2) : 0; left > 0; --left) {
      targets.push_back(accumulator());
    }
    if (wish_.may_wait && depth_ == 0 && chance(70)) {
      loop(targets);
    } else {
      branch(targets);
    }
  }

  void branch(const std::vector<int>& targets) {
    const auto related = depth_ > 0 && chance(50) ? echo(flag) : std::nullopt;
    const Operand condition = related ? *related : expression(flag, 1);
    const LaneMask taken = lanes_ & state_.where(condition);
    if (taken == 0) return;
    const Kind kind = wish_.language == Language::ptx && chance(40) ? Kind::guard : Kind::branch;
    append({kind, nullptr, no_variable, {condition}});
    body(taken, targets, kind);
    if (kind == Kind::branch && taken != lanes_ && chance(45)) {
      append({Kind::otherwise});
      body(lanes_ & ~taken, targets, kind);
    }
    append({Kind::end});
  }

  // The body is made for the first trip, and the others are checked afterwards.
  void loop(const std::vector<int>& targets) {
    Operand trips = constant_of(2 + random_->below(7));
    if (chance(50))
      trips = add(plain_operation("and", i32), {leaf(i32), constant_of(7)}).value_or(trips);
    const int counter = declare({i32});
    append({Kind::loop, nullptr, counter, {trips}});
    visible_.push_back(counter);
    body(lanes_, targets, Kind::loop);
    visible_.pop_back();
    append({Kind::end});
    auto state = evaluate(kernel_);
    is_sound_ = is_sound_ && state;
    if (state) state_ = std::move(*state);
  }

  Wish wish_;
  Random* random_;
  Repertoire repertoire_;
  Kernel kernel_;
  State state_;
  std::vector<int> visible_;
  std::vector<bool> is_read_;
  std::array<std::vector<u128>, type_facts.size()> palettes_;
  LaneMask lanes_ = all_lanes;
  int depth_ = 0;
  int spare_lanes_ = 12;
  bool is_sound_ = true;
  int deepest_;  // Of expressions. Few edge values survive many operations.
  unsigned constant_chance_, uniform_chance_, idiom_chance_, sign_chance_, block_chance_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Kernel generate(const Wish& wish, u64 seed, u64 number) {
  Random random(seed, number);
  while (true) {
    if (auto kernel = Generator(wish, random).whole()) return std::move(*kernel);
  }
}

std::vector<Kernel> each_operation_alone(const Wish& wish, u64 seed) {
  Random random(seed, 0);
  std::vector<Kernel> kernels;
  for (const Operation& operation : all_operations()) {
    std::optional<Kernel> kernel;
    while (is_allowed(operation, wish) && !kernel)
      kernel = Generator(wish, random).alone(operation);
    if (kernel) kernels.push_back(std::move(*kernel));
  }
  return kernels;
}

}  // namespace hunt
