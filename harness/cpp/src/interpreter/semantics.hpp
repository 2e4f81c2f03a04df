// What each opcode does, in a table for each family. An opcode with a U in front is its twin on
// uniform registers, and needs no entry.
#pragma once

#include <span>
#include <string_view>

namespace repro::interpreter {

class Thread;
struct Issue;

struct Semantics {
  std::string_view opcode;
  void (*of_thread)(Thread&) = nullptr;
  void (*of_warp)(const Issue&) = nullptr;

  constexpr Semantics(std::string_view name, void (*action)(Thread&))
      : opcode(name), of_thread(action) {}
  constexpr Semantics(std::string_view name, void (*action)(const Issue&))
      : opcode(name), of_warp(action) {}
};

using Family = std::span<const Semantics>;

extern const Family integers, bits, comparisons, floats, halves, conversions, loads, atomics,
    special_registers, control, collectives;

/// Refuses one that the interpreter does not know.
void require_special_register(std::string_view name);

}  // namespace repro::interpreter
