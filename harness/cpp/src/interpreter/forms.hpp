// Trust is given by form, and only to those that a probe executes: see docs/interpreter.md.
#pragma once

#include <string>
#include <vector>

#include "interpreter/instruction.hpp"

namespace repro::interpreter {

/// All that must be trusted for this instruction to run: its mnemonic with the layout of its
/// operands, and then each thing that is special about an operand. `family` is its opcode, less
/// the U of a uniform twin.
std::vector<std::string> forms_of(const Instruction& instruction, const std::string& family);

/// Refuses a form that is in neither trusted_forms.hpp nor fitted_forms.hpp.
void require_probe(const std::string& form);

}  // namespace repro::interpreter
