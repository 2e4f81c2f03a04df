// Chance, and the values at which compilers tend to go wrong.
#pragma once

#include <random>

#include "types.hpp"

namespace hunt {

/// The standard's distributions differ between libraries, and a seed must replay anywhere.
class Random {
 public:
  Random(u64 seed, u64 stream) : engine_(std::mt19937_64(seed)() ^ stream) {}

  u64 bits() { return engine_(); }
  unsigned below(u64 limit) { return bits() % limit; }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <class Choices>
  auto among(const Choices& choices) {
    return choices[below(std::size(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

/// Mostly an edge of its type. Never a signalling NaN.
u128 edge_value(Random& random, Type type);
/// Small and round, so that most operations are specified for it.
u128 tame_value(Random& random, Type type);
/// A neighbour, the negation or the like.
u128 related_value(Random& random, Type type, u128 value);

}  // namespace hunt
