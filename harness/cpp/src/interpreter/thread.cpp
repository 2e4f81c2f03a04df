#include "interpreter/thread.hpp"

#include "interpreter/refusal.hpp"

namespace repro::interpreter {

using Kind = Operand::Kind;

Lanes Issue::lanes_where(const Operand& predicate, const char* what) const {
  if (predicate.number == fixed_register) return predicate.inverted ? 0 : lanes;
  Lanes found = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    if (certain(Thread(*this, lane).exact_condition(predicate), what) != 0) found |= lane_bit(lane);
  });
  return found;
}

Word Thread::in_register(Kind kind, u32 number, unsigned part) const {
  if (number == fixed_register) return {};
  return kind == Kind::reg ? warp->registers.get(number + part, lane)
                           : warp->uniforms.get(number + part, 0);
}

Word Thread::constant(const Operand& operand, unsigned offset, unsigned size) const {
  const u32 address = certain(in_register(Kind::reg, operand.number), "an address") +
                      certain(in_register(Kind::uniform, operand.uniform), "an address") +
                      static_cast<u32>(operand.value) + offset;
  const Bytes* bank = block->grid->banks.at(operand.bank);
  const bool is_there = bank != nullptr && bank->holds(address, size) && address % size == 0;
  return is_there ? bank->load(address, size) : Word::doubtful(Doubt::constant);
}

Word Thread::exact(const Operand& operand, unsigned part) const {
  switch (operand.kind) {
    case Kind::reg:
    case Kind::uniform:
      return in_register(operand.kind, operand.number, part);
    case Kind::barrier:
      return warp->barriers.get(operand.number, lane);
    case Kind::immediate:
      return {static_cast<u32>(operand.value >> (part == 0 ? 0 : 32))};
    case Kind::constant:
      return constant(operand, 4 * part, 4);
    default:
      throw Refusal("an operand of " + instruction->mnemonic + " is of an unknown kind");
  }
}

Word Thread::exact_condition(const Operand& predicate) const {
  Word word{1};
  if (predicate.kind != Kind::predicate && predicate.kind != Kind::uniform_predicate) {
    const Word whole = exact(predicate);  // x.SIGN
    word = {whole.bits >> 31, whole.unknown >> 31, whole.doubt};
  } else if (predicate.number != fixed_register) {
    word = predicate.kind == Kind::predicate ? warp->predicates.get(predicate.number, lane)
                                             : warp->uniform_predicates.get(predicate.number, 0);
  }
  return {(predicate.inverted ? ~word.bits : word.bits) & 1, word.unknown & 1, word.doubt};
}

void Thread::set_exact(const Word& word, unsigned part) const {
  const Operand& target = value(0);
  if (target.kind == Kind::barrier) {
    warp->barriers.set(target.number, lane, word);
  } else if (target.kind == Kind::reg && target.number != fixed_register) {
    warp->registers.set(target.number + part, lane, word);
  } else if (target.kind == Kind::uniform && target.number != fixed_register) {
    warp->uniforms.set(target.number + part, 0, word);
  }
}

void Thread::set(u64 result, unsigned width) const {
  set_exact(derived(static_cast<u32>(result)));
  if (width == 64) set_exact(derived(result >> 32), 1);
}

void Thread::set_exact_predicate(std::size_t index, const Word& word) const {
  const Operand& target = instruction->predicates.at(index);
  if (target.number == fixed_register) return;
  if (target.kind == Kind::predicate) {
    warp->predicates.set(target.number, lane, word);
  } else {
    warp->uniform_predicates.set(target.number, 0, word);
  }
}

}  // namespace repro::interpreter
