#include "interpreter/program.hpp"

#include <charconv>
#include <sstream>

#include "system/error.hpp"

namespace repro::interpreter {
namespace {

template <class T>
T next(std::istream& words) {
  T value{};
  if (!(words >> value)) throw Error("the interpreter's program is damaged");
  return value;
}

Bytes next_bytes(std::istream& words) { return Bytes(from_hex(next<std::string>(words))); }

void read_about_kernel(const std::string& keyword, std::istream& words, Kernel& kernel) {
  if (keyword == "parameter") {
    kernel.parameters.push_back({next<u32>(words), next<u32>(words)});
  } else if (keyword == "registers") {
    kernel.registers = next<u32>(words);
  } else if (keyword == "stack") {
    kernel.stack_bytes = std::max(kernel.stack_bytes, next<u32>(words));
  } else if (keyword == "threads") {
    kernel.most_threads = next<u32>(words);
  } else if (keyword == "needs") {
    std::getline(words >> std::ws, kernel.needs);
  } else {
    throw Error("the interpreter's program has the unknown word " + keyword);
  }
}

}  // namespace

std::vector<u8> from_hex(std::string_view digits) {
  std::vector<u8> bytes(digits.size() / 2);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const char* pair = &digits[2 * at];
    if (std::from_chars(pair, pair + 2, bytes[at], 16).ptr != pair + 2) {
      throw Error("the interpreter's program has data that is not hexadecimal");
    }
  }
  return bytes;
}

Program read_program(const std::string& text) {
  std::istringstream words(text);
  Program program;
  if (next<std::string>(words) != "program") throw Error("this is no program for the interpreter");
  program.capability = next<int>(words);
  Kernel none;
  Kernel* kernel = &none;
  for (std::string keyword; (keyword = next<std::string>(words)) != "code";) {
    if (keyword == "memory") {
      const auto address = next<u64>(words);
      program.memory[address] = next_bytes(words);
    } else if (keyword == "external") {
      const auto name = next<std::string>(words);
      program.externals[next<u64>(words)] = name;
    } else if (keyword == "bank") {
      const auto number = next<u32>(words);
      (kernel == &none ? program.banks : kernel->banks)[number] = next_bytes(words);
    } else if (keyword == "variable") {
      const auto name = next<std::string>(words);
      program.variables[name] = {next<u32>(words), next<u64>(words), next<u64>(words)};
    } else if (keyword == "kernel") {
      kernel = &program.kernels[next<std::string>(words)];
      kernel->entry = next<u64>(words);
      kernel->shared_bytes = next<u32>(words);
    } else {
      read_about_kernel(keyword, words, *kernel);
    }
  }
  program.code_address = next<u64>(words);
  for (std::string line; std::getline(words >> std::ws, line);) program.code.push_back(line);
  return program;
}

}  // namespace repro::interpreter
