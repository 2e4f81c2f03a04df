// The opcodes are read here, because nvdisasm would cost as much as the compile.
#include "hazards.hpp"

#include <elf.h>

#include <cstring>

#include "system/error.hpp"
#include "types.hpp"

namespace hunt {
namespace {

enum Opcode : std::uint16_t {
  nop = 0x118,
  depbar = 0x11a,
  bar = 0x11d,
  first_of_control = 0x140,
  bsync = 0x141,
  leave = 0x142,
  bssy = 0x145,
  yield = 0x146,
  bra = 0x147,
  exit = 0x14d,
  last_of_control = 0x15f,
  syncs = 0x1a7,
  cluster_wait = 0x1c7,
};

u32 opcode_of(u128 instruction) { return instruction & 0x1ff; }
bool goes_back(u128 instruction) { return (instruction >> 81 & 1) != 0; }

bool always_exits(u128 instruction) {
  constexpr unsigned always = 7;
  return opcode_of(instruction) == exit && (instruction >> 12 & 15) == always &&
         (instruction >> 87 & 15) == always;
}

bool is_harmless(u128 instruction) {
  const u32 opcode = opcode_of(instruction);
  if (opcode == bra) return !goes_back(instruction);
  if (opcode < first_of_control || opcode > last_of_control) {
    return opcode != depbar && opcode != bar && opcode != syncs && opcode != cluster_wait;
  }
  return opcode == exit || opcode == bssy || opcode == bsync || opcode == leave || opcode == yield;
}

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T))
    throw repro::Error("a cubin is cut short");
  T value;
  std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

// After its last EXIT, a kernel has a branch to itself that is never reached, and then padding.
bool only_runs_forwards(std::string_view code) {
  std::size_t count = code.size() / sizeof(u128);
  const auto instruction = [&](std::size_t index) {
    return read_at<u128>(code, index * sizeof(u128));
  };
  while (count > 0 && opcode_of(instruction(count - 1)) == nop) --count;
  if (count < 2 || opcode_of(instruction(count - 1)) != bra ||
      !always_exits(instruction(count - 2)))
    return false;
  for (std::size_t index = 0; index + 1 < count; ++index) {
    if (!is_harmless(instruction(index))) return false;
  }
  return true;
}

}  // namespace

std::set<std::string> kernels_sure_to_end(const std::string& cubin) {
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const std::size_t names = section(header.e_shstrndx).sh_offset;
  constexpr std::string_view prefix = ".text.";
  std::set<std::string> kernels;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr found = section(index);
    const std::string_view name = &cubin.at(names + found.sh_name);
    if (name.starts_with(prefix) &&
        only_runs_forwards(std::string_view(cubin).substr(found.sh_offset, found.sh_size))) {
      kernels.emplace(name.substr(prefix.size()));
    }
  }
  return kernels;
}

}  // namespace hunt
