#include "values.hpp"

namespace hunt {
namespace {

u64 quiet(Format format, u64 number) {
  number &= ones(format.width());
  return format.is_nan(number) ? number | u64{1} << (format.fraction_bits - 1) : number;
}

u64 scaled(Format format, Signed whole, unsigned halvings) {
  const u64 number = ieee::from_integer(format, whole, Rounding::nearest);
  const u64 scale = format.one() - (u64{halvings} << format.fraction_bits);
  return ieee::product_of(format, number, scale, Rounding::nearest);
}

u64 edge_magnitude(Random& random, Format format) {
  const u64 smallest_normal = u64{1} << format.fraction_bits;
  const unsigned kind = random.below(20);
  if (kind < 4) return 0;
  if (kind < 7) return format.one();
  if (kind < 8) return format.infinity();
  if (kind < 9) return random.percent(50) ? format.nan() : format.infinity() + smallest_normal / 2;
  if (kind < 11) {
    return random.among(
        std::array{u64{1}, smallest_normal - 1, smallest_normal, smallest_normal / 2});
  }
  if (kind < 12) {
    return random.among(std::array{format.infinity() - 1, format.infinity() - smallest_normal,
                                   format.one() - 1, format.one() + 1});
  }
  if (kind < 14) return scaled(format, Signed{1} << random.below(4), 1);
  if (kind < 16) {
    const unsigned whole = random.below(12);
    return scaled(format, whole, random.below(3));
  }
  if (kind < 18) {
    const Signed limit = Signed{2}
                         << random.among(std::array{7, 8, 11, 15, 16, 23, 24, 31, 32, 53, 63, 64});
    return scaled(format, limit - random.below(3), 1);
  }
  return kind < 19 ? format.one() + random.bits() % (4 * smallest_normal) : random.bits();
}

u64 edge_float(Random& random, Format format) {
  const u64 magnitude = edge_magnitude(random, format);
  return quiet(format, magnitude | (random.percent(40) ? format.sign() : 0));
}

// NOLINTBEGIN(misc-no-recursion)
u128 edge_integer(Random& random, unsigned width) {
  const unsigned kind = random.below(24);
  const unsigned place = random.below(width);
  const unsigned boundary = std::min(8U << random.below(4), width);
  const unsigned step = random.below(3);
  if (kind < 4) return Signed{step} - 1;
  if (kind < 5) return 0;
  if (kind < 8) return Signed{random.below(50)} - 16;
  if (kind < 11) return ones(width - 1) + step;
  if (kind < 13) return ones(boundary - random.below(2)) + step;
  if (kind < 14) return ~ones(boundary - 1) + step - 1;
  if (kind < 16) return u128{1} << place;
  if (kind < 17) return ones(place);
  if (kind < 18) return ~ones(place);
  if (kind < 19) return ones(boundary) << (place & ~7U);
  if (kind < 20 && width >= 16) {
    return edge_float(random, width == 16 ? ieee::f16 : width == 32 ? ieee::f32 : ieee::f64);
  }
  if (kind < 22 && width >= 16) {
    const u128 low = edge_integer(random, width / 2) & ones(width / 2);
    return edge_integer(random, width / 2) << (width / 2) | low;
  }
  const u128 low = random.bits();
  return u128{random.bits()} << 64 | low;
}
// NOLINTEND(misc-no-recursion)

template <class Make>
u128 each_half(Type type, const Make& make) {
  const u128 low = make(0);
  return is_pair(type) ? u128{make(16)} << 16 | low : low;
}

}  // namespace

u128 edge_value(Random& random, Type type) {
  if (type == Type::flag) return random.below(2);
  if (!is_float(type)) return edge_integer(random, width_of(type)) & ones(width_of(type));
  const u128 value = each_half(type, [&](int) { return edge_float(random, format_of(type)); });
  return is_pair(type) && random.percent(40) ? (value >> 16) * 0x10001 : value;
}

u128 tame_value(Random& random, Type type) {
  const auto small = [&] { return Signed{random.below(28)} - 8; };
  if (!is_float(type)) return small() & ones(width_of(type));
  return each_half(type, [&](int) { return scaled(format_of(type), small(), 1); });
}

u128 related_value(Random& random, Type type, u128 value) {
  if (!is_float(type)) {
    const unsigned width = width_of(type);
    return random.among(std::array{value + 1, value - 1, -value, ~value, width - value}) &
           ones(width);
  }
  const Format format = format_of(type);
  return each_half(type, [&](int shift) {
    const auto number = static_cast<u64>(value >> shift);
    const u64 opposite = number ^ format.sign();
    return quiet(format, random.among(std::array{opposite, opposite, number + 1, number - 1}));
  });
}

}  // namespace hunt
