// A loaded module, as toolchain/disassembly.py writes it. Numbers are decimal, and DATA is hex.
//
//   program CAPABILITY
//   memory ADDRESS DATA               global variables
//   external NAME ADDRESS             a function of the driver's
//   bank NUMBER DATA                  constants: the module's, or those of the kernel before it
//   variable NAME BANK ADDRESS SIZE   bank 0 stands for global memory
//   kernel NAME ADDRESS SHARED_BYTES  then: registers N, stack BYTES, threads MOST, needs WHAT
//   parameter OFFSET SIZE
//   code ADDRESS                      then an instruction a line, to the end
#pragma once

#include <map>
#include <string>
#include <vector>

#include "interpreter/bytes.hpp"

namespace repro::interpreter {

constexpr u64 instruction_bytes = 16;

using Banks = std::map<u32, Bytes>;

struct Variable {
  u32 bank = 0;
  u64 address = 0;
  u64 size = 0;
};

struct Parameter {
  u32 offset = 0;
  u32 size = 0;
};

struct Kernel {
  u64 entry = 0;
  u32 shared_bytes = 0;
  u32 registers = 0;
  u32 stack_bytes = 0;
  u32 most_threads = ~0U;
  std::string needs;  // A rule for its launches that the interpreter does not know.
  std::vector<Parameter> parameters;
  Banks banks;
};

struct Program {
  int capability = 0;
  GlobalMemory memory;
  std::map<u64, std::string> externals;
  Banks banks;
  std::map<std::string, Variable> variables;
  std::map<std::string, Kernel> kernels;
  u64 code_address = 0;
  std::vector<std::string> code;
};

Program read_program(const std::string& text);

std::vector<u8> from_hex(std::string_view digits);

}  // namespace repro::interpreter
