#include "interpreter/bytes.hpp"

namespace repro::interpreter {

Word Bytes::load(u64 offset, unsigned size) const {
  Word word;
  for (unsigned byte = 0; byte < size; ++byte) {
    word.bits |= u32{data[offset + byte]} << 8 * byte;
    if (const Doubt doubt = doubts[offset + byte]; doubt != Doubt::none) {
      word.unknown |= 0xffU << 8 * byte;
      word.doubt = std::max(word.doubt, doubt);
    }
  }
  return word;
}

void Bytes::store(u64 offset, unsigned size, const Word& word) {
  for (unsigned byte = 0; byte < size; ++byte) {
    data[offset + byte] = word.bits >> 8 * byte;
    doubts[offset + byte] = word.doubt_in(0xffU << 8 * byte);
  }
}

void Bytes::store_number(u64 offset, unsigned size, u64 number) {
  for (unsigned byte = 0; byte < size; ++byte) {
    store(offset + byte, 1, {static_cast<u8>(number >> 8 * byte)});
  }
}

Place find_global(GlobalMemory& memory, u64 address, u64 size) {
  const auto above = memory.upper_bound(address);
  if (above == memory.begin()) return {};
  auto& [start, bytes] = *std::prev(above);
  return bytes.holds(address - start, size) ? Place{&bytes, address - start} : Place{};
}

void doubt_differences(GlobalMemory& memory, const GlobalMemory& other, Doubt doubt) {
  for (auto& [address, ours] : memory) {
    const Bytes& theirs = other.at(address);
    if (ours.data == theirs.data && ours.doubts == theirs.doubts) continue;
    for (std::size_t at = 0; at < ours.data.size(); ++at) {
      const Doubt differing = ours.data[at] == theirs.data[at] ? Doubt::none : doubt;
      ours.doubts[at] = std::max({ours.doubts[at], theirs.doubts[at], differing});
    }
  }
}

}  // namespace repro::interpreter
