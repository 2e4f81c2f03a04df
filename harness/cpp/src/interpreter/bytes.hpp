// Memory that remembers which of its bytes nobody knows.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "interpreter/word.hpp"

namespace repro::interpreter {

struct Bytes {
  std::vector<u8> data;
  std::vector<Doubt> doubts;

  Bytes() = default;
  Bytes(std::size_t size, Doubt doubt) : data(size), doubts(size, doubt) {}
  explicit Bytes(std::span<const u8> content)
      : data(content.begin(), content.end()), doubts(content.size(), Doubt::none) {}

  [[nodiscard]] bool holds(u64 offset, u64 size) const {
    return offset <= data.size() && size <= data.size() - offset;
  }
  /// Of at most four bytes, as is `store`.
  [[nodiscard]] Word load(u64 offset, unsigned size) const;
  void store(u64 offset, unsigned size, const Word& word);
  void store_number(u64 offset, unsigned size, u64 number);
};

/// Somewhere in memory, or nowhere.
struct Place {
  Bytes* bytes = nullptr;
  u64 offset = 0;
};

/// Buffers and the module's variables, by their addresses.
using GlobalMemory = std::map<u64, Bytes>;

Place find_global(GlobalMemory& memory, u64 address, u64 size);

/// Casts doubt on each byte in which another run of the same launch differs.
void doubt_differences(GlobalMemory& memory, const GlobalMemory& other, Doubt doubt);

}  // namespace repro::interpreter
