// The types of a generated kernel's values. An integer has no sign: operations give it one.
#pragma once

#include <array>
#include <string>

#include "interpreter/ieee.hpp"

namespace hunt {

namespace ieee = repro::interpreter;
using ieee::Format, ieee::Rounding, ieee::u8, ieee::u32, ieee::u64, ieee::u128;
using Signed = ieee::i128;

enum class Type : u8 { none, flag, i8, i16, i32, i64, i128, f16, bf16, f32, f64, f16x2, bf16x2 };

struct TypeFacts {
  unsigned width;
  const char* name;  // In PTX, and of an integer without its s or u.
  const char* cuda;
  const char* signed_cuda = "";
  Format format{};  // Of a pair, that of each half.
};

inline constexpr auto type_facts = std::to_array<TypeFacts>({
    {0, "", "void"},
    {1, "pred", "bool"},
    {8, "8", "unsigned char", "signed char"},
    {16, "16", "unsigned short", "short"},
    {32, "32", "unsigned", "int"},
    {64, "64", "unsigned long long", "long long"},
    {128, "128", "unsigned __int128", "__int128"},
    {16, "f16", "__half", "", ieee::f16},
    {16, "bf16", "__nv_bfloat16", "", ieee::bf16},
    {32, "f32", "float", "", ieee::f32},
    {64, "f64", "double", "", ieee::f64},
    {32, "f16x2", "__half2", "", ieee::f16},
    {32, "bf16x2", "__nv_bfloat162", "", ieee::bf16},
});

constexpr const TypeFacts& facts(Type type) { return type_facts[static_cast<u8>(type)]; }
constexpr unsigned width_of(Type type) { return facts(type).width; }
constexpr Format format_of(Type type) { return facts(type).format; }
constexpr bool is_integer(Type type) { return Type::i8 <= type && type <= Type::i128; }
constexpr bool is_float(Type type) { return type >= Type::f16; }
constexpr bool is_pair(Type type) { return type >= Type::f16x2; }
constexpr bool is_half(Type type) { return is_float(type) && format_of(type).width() == 16; }

constexpr Type integer_of(unsigned width) {
  Type type = Type::i8;
  while (width_of(type) < width) type = static_cast<Type>(static_cast<u8>(type) + 1);
  return type;
}

constexpr u128 ones(unsigned count) { return count >= 128 ? ~u128{0} : (u128{1} << count) - 1; }

constexpr Signed extended(u128 bits, unsigned width, bool is_signed) {
  const unsigned unused = 128 - width;
  return is_signed ? static_cast<Signed>(bits << unused) >> unused
                   : static_cast<Signed>(bits & ones(width));
}

/// To the range of an integer of at most 64 bits.
constexpr Signed clamped(Signed number, unsigned width, bool is_signed) {
  const auto most = static_cast<Signed>(ones(is_signed ? width - 1 : width));
  const Signed least = is_signed ? -most - 1 : 0;
  return number < least ? least : number > most ? most : number;
}

constexpr bool holds_nan(Type type, u128 bits) {
  const Format format = format_of(type);
  return is_float(type) && (format.is_nan(bits) || (is_pair(type) && format.is_nan(bits >> 16)));
}

constexpr unsigned warp_size = 32;
using Lanes = std::array<u128, warp_size>;

/// With no prefix.
std::string hexadecimal(u128 number);
std::string replaced(std::string text, std::string_view word, std::string_view by);

}  // namespace hunt
