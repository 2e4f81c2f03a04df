// The checksum of a pack's files.
#pragma once

#include <cstdint>
#include <string_view>

namespace repro {

/// CRC-32 as zlib defines it. It is written out so that an offline build needs no further library.
std::uint32_t checksum_of(std::string_view bytes);

}  // namespace repro
