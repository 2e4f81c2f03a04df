#include "model/checksum.hpp"

#include <array>
#include <cstddef>

namespace repro {
namespace {

constexpr std::size_t stride = 16;

// remainders[n][b] is the remainder of the byte b followed by n zero bytes.
constexpr auto remainders = [] {
  std::array<std::array<std::uint32_t, 256>, stride> table{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t value = byte;
    for (auto& row : table) {
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1) ^ ((value & 1) != 0 ? 0xEDB88320 : 0);
      row[byte] = value;
    }
  }
  return table;
}();

}  // namespace

std::uint32_t checksum_of(std::string_view bytes) {
  std::uint32_t sum = ~0U;
  for (; bytes.size() >= stride; bytes.remove_prefix(stride)) {
    std::uint32_t next = 0;
#pragma GCC unroll 16
    for (std::size_t at = 0; at < stride; ++at, sum >>= 8) {
      next ^= remainders[stride - 1 - at][static_cast<std::uint8_t>(sum ^ bytes[at])];
    }
    sum = next;
  }
  for (const char byte : bytes) {
    sum = (sum >> 8) ^ remainders[0][static_cast<std::uint8_t>(sum ^ byte)];
  }
  return ~sum;
}

}  // namespace repro
