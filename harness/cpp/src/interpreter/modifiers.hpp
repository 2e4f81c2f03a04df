// The words after an opcode, such as the U32 of ISETP.GE.U32.AND.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace repro::interpreter {

// clang-format off
inline constexpr auto modifier_names = std::to_array<std::string_view>({
    // Types and sizes
    "U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64", "32", "64", "128", "16x2", "S16x2",
    "U16x2", "F16", "BF16", "BF16_V2", "F32", "F64", "4A",
    // Comparing and combining
    "EQ", "NE", "LT", "LE", "GT", "GE", "EQU", "NEU", "LTU", "LEU", "GTU", "GEU", "NUM", "NAN",
    "AND", "OR", "XOR", "MIN", "MAX", "EX", "BF", "LUT",
    // Integers
    "X", "HI", "WIDE", "SX32", "L", "R", "W", "SH", "ISAT", "RELU", "MOV", "IADD", "SHL",
    // Floats
    "RN", "RZ", "RM", "RP", "TRUNC", "FLOOR", "CEIL", "FTZ", "SAT", "NTZ", "PACK_AB", "MMA", "RCP",
    // Memory. One thread runs at a time, so scopes and orderings change nothing.
    "E", "ADD", "INC", "DEC", "EXCH", "CAS", "CAST", "SPIN", "POPC", "G", "S", "D", "U", "CONSTANT",
    "STRONG", "CTA", "SM", "GPU", "SYS", "SC", "VC", "IVALL",
    // Control
    "ABS", "REL", "NOINC", "NODEC", "CONV", "DIV", "CLEAR", "RECONVERGENT", "RELIABLE", "EXCLUSIVE",
    "COLLECTIVE", "SYNC", "RED", "DEFER_BLOCKING", "RESULT", "WARP",
    // Warps
    "ALL", "ANY", "SUM", "IDX", "UP", "DOWN", "BFLY"});
// clang-format on

/// Past the end of the names if there is none such.
constexpr std::size_t find_modifier(std::string_view name) {
  std::size_t index = 0;
  while (index < modifier_names.size() && modifier_names[index] != name) ++index;
  return index;
}

/// Written as a string, and looked up by the compiler, which rejects a misspelt one.
struct Modifier {
  std::size_t index;

  consteval Modifier(const char* name) : index(find_modifier(name)) {
    static_cast<void>(modifier_names.at(index));
  }
};

}  // namespace repro::interpreter
