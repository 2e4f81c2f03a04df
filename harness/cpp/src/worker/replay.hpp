// One launch as data, in place of a test's body: what `reduce` asks of a candidate's kernel.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/types.hpp"

namespace repro {

struct Replay {
  /// A buffer or, if it has a symbol, a variable of the module.
  struct Region {
    std::string symbol;
    std::size_t size = 0;
  };
  /// Eight bytes of a parameter. The address of a region, if it names one, is added to them.
  struct Word {
    std::uint64_t bits = 0;
    int region = -1;
  };
  /// The bytes of a region that are checked.
  struct Element {
    std::size_t region = 0, offset = 0;
    std::vector<unsigned char> want;
  };

  Cell cell;
  std::string kernel;
  std::array<unsigned, 3> grid{}, block{};
  unsigned shared_bytes = 0;
  std::vector<Region> regions;
  std::string contents;  // A file with every region's bytes, end to end.
  std::vector<std::vector<Word>> parameters;
  Element element;
  std::string unwanted;  // A pattern of what the kernel must not print, if any.
};

Replay decode_replay(const std::string& line);

}  // namespace repro
