// Atomic operations, with a result or without.
#include "interpreter/addresses.hpp"
#include "interpreter/float_operands.hpp"
#include "interpreter/refusal.hpp"

namespace repro::interpreter {
namespace {

u128 operand_of(Thread& t, std::size_t index, unsigned size) {
  u128 number = 0;
  for (unsigned at = 0; at < size; at += 4) number |= u128{t.use(t.exact(index, at / 4))} << 8 * at;
  return number;
}

u64 float_sum(Thread& t, u64 old, u64 operand) {
  if (t.has("F32")) {
    return sum_of(flushing(t, f32), f32.flushed(old), f32.flushed(operand), Rounding::nearest);
  }
  const u64 sum = with_payload(t, sum_of(f64, old, operand, Rounding::nearest), {old, operand});
  // Unlike DADD, the memory's adder does not quieten a NaN.
  return f64.is_nan(old) ? old : f64.is_nan(operand) ? operand : sum;
}

u128 updated(Thread& t, u64 old, u64 operand, unsigned width) {
  if (t.has("F32") || t.has("F64")) return float_sum(t, old, operand);
  if (t.has("ADD")) return old + operand;
  if (t.has("INC")) return old >= operand ? 0 : old + 1;
  if (t.has("DEC")) return old == 0 || old > operand ? operand : old - 1;
  if (t.has("AND")) return old & operand;
  if (t.has("OR")) return old | operand;
  if (t.has("XOR")) return old ^ operand;
  const bool is_signed = t.has("S32") || t.has("S64");
  const bool is_less = extended(old, width, is_signed) < extended(operand, width, is_signed);
  return is_less == t.has("MIN") ? old : operand;
}

// Shared memory cannot add floats. The predicate then tells the code to do it the long way.
bool is_declined(Thread& t, const Operand& address) {
  const Space space = space_of(address_in(t, address, Space::generic));
  if (space == Space::local) throw Refusal("an atomic operation is on local memory");
  if (space == Space::global || !(t.has("F32") || t.has("F64"))) return false;
  if (t.instruction->predicates.at(0).number == fixed_register) {
    throw Refusal("an atomic sum of floats is on shared memory");
  }
  t.set_predicate(0, false);
  t.doubt(Doubt::reg);
  t.set(0, 8 * access_size(t));
  return true;
}

template <Space space>
void atomic(Thread& t) {
  const std::size_t address = t.value(0).kind == Operand::Kind::address ? 0 : 1;
  if (space == Space::generic && is_declined(t, t.value(address))) return;
  const auto [bytes, offset] = locate(t, t.value(address), space, true);
  const unsigned size = access_size(t);
  std::array<Word, 4> before;
  u128 old = 0;
  for (unsigned at = 0; at < size; at += 4) {
    before.at(at / 4) = bytes->load(offset + at, 4);
    old |= u128{t.use(before.at(at / 4))} << 8 * at;
  }

  u128 next = old + 1;  // POPC.INC counts the threads.
  bool swapped = false;
  if (t.has("CAS") || t.has("CAST")) {
    swapped = old == operand_of(t, address + 1, size);
    next = swapped ? operand_of(t, address + 2, size) : old;
  } else if (t.has("EXCH")) {
    t.dismiss();
    next = operand_of(t, address + 1, size);
  } else if (!t.has("POPC")) {
    next = updated(t, old, operand_of(t, address + 1, size), 8 * size);
  }
  for (unsigned at = 0; at < size; at += 4) bytes->store(offset + at, 4, t.derived(next >> 8 * at));

  if (address == 0) {
    if (t.has("CAST")) t.set_predicate(0, swapped);
    return;
  }
  // CAST gives whether it swapped.
  if (t.has("CAST")) before = {t.derived(swapped ? 1 : 0)};
  if (t.has("POPC")) before = {Word::doubtful(Doubt::thread_order)};
  for (unsigned at = 0; at < size; at += 4) t.set_exact(before.at(at / 4), at / 4);
  if (!t.instruction->predicates.empty()) t.set_exact_predicate(0, {1});
}

constexpr auto table = std::to_array<Semantics>({
    {"ATOM", atomic<Space::generic>},
    {"ATOMG", atomic<Space::global>},
    {"ATOMS", atomic<Space::shared>},
    {"RED", atomic<Space::global>},
    {"REDG", atomic<Space::global>},
});

}  // namespace

constexpr Family atomics = table;

}  // namespace repro::interpreter
