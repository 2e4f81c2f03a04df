// From an address operand to the bytes that it means.
#pragma once

#include "interpreter/thread.hpp"

namespace repro::interpreter {

enum class Space : u8 { generic, global, shared, local };

/// The bytes that the instruction moves, by its modifiers.
unsigned access_size(const Thread& t);

u64 address_in(const Thread& t, const Operand& operand, Space space);

/// That of a generic address. Constants count as global.
Space space_of(u64 address);

/// Throws a Fault where every GPU would fault, and a Refusal where one might.
Place locate(const Thread& t, const Operand& operand, Space space, bool writes);

}  // namespace repro::interpreter
