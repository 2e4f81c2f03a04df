#include "interpreter/addresses.hpp"

#include "interpreter/refusal.hpp"

namespace repro::interpreter {
namespace {

using Kind = Operand::Kind;

constexpr u64 null_page = 4096;

u64 in_registers(const Thread& t, Kind kind, u32 number, bool wide) {
  const u64 low = certain(t.in_register(kind, number), "an address");
  return wide ? low | u64{certain(t.in_register(kind, number, 1), "an address")} << 32 : low;
}

// A GPU maps more than was asked for, so an access just outside may or may not fault.
Place within(Bytes& bytes, u64 offset, unsigned size, const char* name) {
  if (bytes.holds(offset, size)) return {&bytes, offset};
  throw Refusal(std::string("an access is outside of ") + name);
}

Place in_stack(const Thread& t, u64 address, unsigned size) {
  const u32 stack_bytes = t.block->grid->stack_bytes;
  Bytes& stack = t.warp->stacks.at(t.lane);
  if (stack.data.empty()) stack = Bytes(stack_bytes, Doubt::local);
  if (address % size != 0) throw Refusal("an access to local memory is misaligned");
  return within(stack, address - (stack_top - stack_bytes), size, "the stack");
}

Place in_global(const Thread& t, u64 address, unsigned size, bool writes) {
  const Grid& grid = *t.block->grid;
  Bytes* constants = grid.banks[bank_of_variables];
  if (address - constant_window < window_bytes && constants != nullptr && !writes) {
    return within(*constants, address - constant_window, size, "constant memory");
  }
  if (address < null_page && address % size == 0) throw Fault{illegal_address};
  const Place place = find_global(*grid.memory, address, size);
  if (place.bytes == nullptr) throw Refusal("an access is outside of every buffer");
  return place;
}

}  // namespace

unsigned access_size(const Thread& t) {
  if (t.has("U8") || t.has("S8")) return 1;
  if (t.has("U16") || t.has("S16")) return 2;
  if (t.has("64") || t.has("S64") || t.has("F64")) return 8;
  return t.has("128") ? 16 : 4;
}

u64 address_in(const Thread& t, const Operand& operand, Space space) {
  const bool wide = space == Space::generic || space == Space::global;
  const std::string& suffix = operand.suffix;
  const u64 scale = suffix == "X4" ? 4 : suffix == "X8" ? 8 : suffix == "X16" ? 16 : 1;
  in_registers(t, Kind::uniform, operand.descriptor, true);  // It only tunes the caches.
  const u64 address = in_registers(t, Kind::reg, operand.number, wide && suffix != "U32") * scale +
                      in_registers(t, Kind::uniform, operand.uniform, wide) + operand.value;
  return wide ? address : static_cast<u32>(address);
}

Space space_of(u64 address) {
  if (address - shared_window < window_bytes) return Space::shared;
  return address - local_window < window_bytes ? Space::local : Space::global;
}

Place locate(const Thread& t, const Operand& operand, Space space, bool writes) {
  const unsigned size = access_size(t);
  u64 address = address_in(t, operand, space);
  if (space == Space::generic) {
    space = space_of(address);
    if (space != Space::global) address %= window_bytes;
  }
  if (space == Space::local) return in_stack(t, address, size);
  const Place place = space == Space::shared
                          ? within(t.block->shared, address, size, "shared memory")
                          : in_global(t, address, size, writes);
  if (address % size != 0) throw Fault{misaligned_address};
  return place;
}

}  // namespace repro::interpreter
