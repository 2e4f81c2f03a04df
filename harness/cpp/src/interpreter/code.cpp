#include "interpreter/code.hpp"

#include "interpreter/forms.hpp"
#include "interpreter/refusal.hpp"

namespace repro::interpreter {
namespace {

const Semantics* find_semantics(std::string_view opcode) {
  for (const Family family : {integers, bits, comparisons, floats, halves, conversions, loads,
                              atomics, special_registers, control, collectives}) {
    for (const Semantics& semantics : family) {
      if (semantics.opcode == opcode) return &semantics;
    }
  }
  return nullptr;
}

}  // namespace

Decoded& Code::at(u64 address) {
  const u64 index = (address - program_->code_address) / instruction_bytes;
  if (index >= decoded_.size() || address % instruction_bytes != 0) {
    const auto external = program_->externals.find(address);
    if (external == program_->externals.end()) throw Refusal("a jump leaves the code");
    throw Refusal(external->second + " is the driver's code");
  }
  if (!decoded_[index]) {
    decoded_[index] = std::make_unique<Decoded>(parse_instruction(program_->code[index]));
  }
  return *decoded_[index];
}

const Semantics& Code::semantics_of(Decoded& decoded) const {
  if (decoded.semantics != nullptr) return *decoded.semantics;
  const Instruction& instruction = decoded.instruction;
  const std::string_view opcode = instruction.opcode;
  // It gives the return address of a call into the driver, and has no other use.
  if (opcode == "LEPC") throw Refusal("printf, assert and malloc are the driver's code");
  const Semantics* found = find_semantics(opcode);
  if (found == nullptr && opcode.starts_with('U')) found = find_semantics(opcode.substr(1));
  if (found == nullptr) throw Refusal("unknown instruction " + instruction.opcode);
  if (!instruction.unknown_modifier.empty()) {
    throw Refusal("unknown modifier ." + instruction.unknown_modifier + " of " +
                  instruction.opcode);
  }
  for (const Operand& operand : instruction.values) {
    if (operand.kind == Operand::Kind::name && operand.suffix.starts_with("SR")) {
      require_special_register(operand.suffix);
    }
  }
  for (const std::string& form : forms_of(instruction, std::string(found->opcode))) vet_(form);
  decoded.semantics = found;
  return *found;
}

}  // namespace repro::interpreter
