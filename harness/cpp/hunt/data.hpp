// A kernel's one buffer, which has a struct for each thread: what it loads, and its results.
#pragma once

#include <span>

#include "evaluator.hpp"

namespace hunt {

struct Field {
  int variable;
  bool is_result;
  unsigned offset, bytes;
};

/// The global record, if there is one, is at offset 0.
struct Layout {
  std::vector<Field> fields;
  unsigned bytes = 0;

  explicit Layout(const Kernel& kernel);
};

using Bytes = std::vector<u8>;

struct Data {
  Bytes given, wanted;
  std::vector<u64> parameters;  // Those after the buffer.

  /// A kernel whose results are not all specified is an error.
  explicit Data(const Kernel& kernel);
};

/// Any NaN is as good as another.
LaneMask wrong_lanes(const Kernel& kernel, const Data& data, std::span<const u8> got);

}  // namespace hunt
