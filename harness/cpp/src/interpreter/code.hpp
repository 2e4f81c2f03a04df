// A program's instructions, each read and vetted when it is first needed.
#pragma once

#include <memory>

#include "interpreter/device.hpp"
#include "interpreter/instruction.hpp"
#include "interpreter/program.hpp"
#include "interpreter/semantics.hpp"

namespace repro::interpreter {

struct Decoded {
  Instruction instruction;
  const Semantics* semantics = nullptr;
};

class Code {
 public:
  Code(const Program& program, Vetting vet)
      : program_(&program), vet_(vet), decoded_(program.code.size()) {}

  Decoded& at(u64 address);
  const Semantics& semantics_of(Decoded& decoded) const;

 private:
  const Program* program_;
  Vetting vet_;
  std::vector<std::unique_ptr<Decoded>> decoded_;
};

}  // namespace repro::interpreter
