#include "data.hpp"

#include <algorithm>
#include <cstring>

#include "system/error.hpp"

namespace hunt {
namespace {

constexpr u8 poison = 0xa5;

unsigned bytes_of(Type type) { return (width_of(type) + 7) / 8; }

void forgive_nans(Format format, std::span<u8> got, std::span<const u8> wanted) {
  const unsigned size = format.width() / 8;
  for (std::size_t at = 0; at < got.size(); at += size) {
    u64 ours = 0;
    u64 theirs = 0;
    std::memcpy(&ours, &wanted[at], size);
    std::memcpy(&theirs, &got[at], size);
    if (format.is_nan(ours) && format.is_nan(theirs)) std::memcpy(&got[at], &ours, size);
  }
}

}  // namespace

// The widest come first, so that the only padding is at the end.
Layout::Layout(const Kernel& kernel) {
  const bool has_record = (kernel.needs() & needs_global) != 0;
  unsigned alignment = has_record ? 16 : 4;
  bytes = has_record ? sizeof(Record) : 0;
  for (const unsigned size : {16, 8, 4, 2, 1}) {
    for (const bool is_result : both) {
      for (int number = 0; number < std::ssize(kernel.variables); ++number) {
        const Variable& variable = kernel.variables[number];
        const bool is_field = is_result ? variable.is_stored : variable.origin == Origin::loaded;
        if (!is_field || bytes_of(variable.type) != size) continue;
        fields.push_back({number, is_result, bytes, size});
        bytes += size;
        alignment = std::max(alignment, size);
      }
    }
  }
  bytes = (bytes + alignment - 1) / alignment * alignment;
}

Data::Data(const Kernel& kernel) {
  const auto state = evaluate(kernel);
  const Layout layout(kernel);
  if (!state || layout.bytes == 0) throw repro::Error("this kernel has no specified result");
  given.assign(std::size_t{layout.bytes} * kernel.threads, poison);
  wanted = given;
  const bool has_record = (kernel.needs() & needs_global) != 0;
  for (std::size_t lane = 0; lane < kernel.threads; ++lane) {
    const std::size_t start = lane * layout.bytes;
    if (has_record) {
      std::ranges::copy(first_record(), &given[start]);
      std::ranges::copy(state->memory[lane].records[global_space], &wanted[start]);
    }
    for (const auto& [variable, is_result, offset, bytes] : layout.fields) {
      const Lanes& values = is_result ? state->values[variable] : kernel.variables[variable].values;
      std::memcpy(&wanted[start + offset], &values[lane], bytes);
      if (!is_result) std::memcpy(&given[start + offset], &values[lane], bytes);
    }
  }
  for (const Variable& variable : kernel.variables) {
    if (variable.origin == Origin::parameter) parameters.push_back(variable.values[0]);
  }
}

LaneMask wrong_lanes(const Kernel& kernel, const Data& data, std::span<const u8> got) {
  if (std::ranges::equal(got, data.wanted)) return 0;
  const Layout layout(kernel);
  LaneMask wrong = 0;
  for (std::size_t lane = 0; lane < kernel.threads; ++lane) {
    const auto wanted = std::span(data.wanted).subspan(lane * layout.bytes, layout.bytes);
    Bytes seen(&got[lane * layout.bytes], &got[lane * layout.bytes] + layout.bytes);
    for (const auto& [variable, is_result, offset, bytes] : layout.fields) {
      const Type type = kernel.variables[variable].type;
      if (!is_result || !is_float(type)) continue;
      forgive_nans(format_of(type), std::span(seen).subspan(offset, bytes), wanted.subspan(offset));
    }
    if (!std::ranges::equal(seen, wanted)) wrong |= lane_bit(lane);
  }
  return wrong;
}

}  // namespace hunt
