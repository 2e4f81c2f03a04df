// An operation: its types, how CUDA C++ and PTX spell it, and what it means.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "types.hpp"

namespace hunt {

/// An operand. One with a `usual_limit` is a count or a position, and mostly lies below that.
struct Slot {
  Type type;
  unsigned usual_limit;
  bool is_immediate;

  Slot(Type its_type, unsigned limit = 0, bool immediate = false)
      : type(its_type), usual_limit(limit), is_immediate(immediate) {}
};

/// What tells apart the operations that share a meaning.
struct Mode {
  Type type = Type::none;
  bool is_signed = false;
  Type to = Type::none;  // A second type, such as a conversion's result.
  bool to_signed = false;
  Rounding rounding = Rounding::nearest;
  bool flushes = false;
  bool saturates = false;
  int variant = 0;
};

/// Each thread has a record of 32 bytes in each of these.
enum Space : u8 { local_space, shared_space, global_space, constant_space };
using Record = std::array<u8, 32>;

struct Memory {
  std::array<Record, 4> records{};
  bool wrote_global = false;
};

/// What a kernel must declare for an operation. The first four are the spaces' records.
enum Need : u8 {
  needs_local = 1,
  needs_shared = 2,
  needs_global = 4,
  needs_constant = 8,
  needs_fp8 = 16,
  needs_exchange = 32
};

/// One thread's execution of an operation.
struct Call : Mode {
  u128 a = 0, b = 0, c = 0, d = 0;
  const std::array<Lanes, 4>* operands = nullptr;  // Of the whole warp.
  unsigned lane = 0;
  Memory* memory = nullptr;
  bool specified = true;

  [[nodiscard]] unsigned width() const { return width_of(type); }
  [[nodiscard]] Format format() const { return format_of(type); }
  [[nodiscard]] Signed number(u128 bits) const { return extended(bits, width(), is_signed); }
  [[nodiscard]] bool less(u128 left, u128 right) const {
    return is_signed ? number(left) < number(right) : left < right;
  }
  [[nodiscard]] u128 least(u128 left, u128 right) const { return less(left, right) ? left : right; }
  [[nodiscard]] u128 most(u128 left, u128 right) const { return less(left, right) ? right : left; }

  /// These operands have no one right result, so no kernel is ever given them.
  u128 unspecified() {
    specified = false;
    return 0;
  }
  u128 only_if(bool condition, u128 result) { return condition ? result : unspecified(); }
};

using Meaning = u128 (*)(Call&);
#define MEANS(...) []([[maybe_unused]] Call& x) -> u128 { return __VA_ARGS__; }

/// In a spelling, $0 is the result and $1 to $4 are the operands. In PTX, @1 is $1 in a register,
/// and #h0, #r0, #l0 and #p0 are temporaries of 16, 32 and 64 bits and a predicate.
struct Operation {
  std::string name;  // Its stem, then a dot and the rest.
  Type result = Type::none;
  std::vector<Slot> operands;
  std::string cuda, ptx;  // Empty where the language lacks it.
  Meaning meaning = nullptr;
  Mode mode;
  unsigned parts = 1;  // The meaning holds for each of so many parts of 32 bits.
  int capability = 0;
  unsigned needs = 0;
  unsigned weight = 1;         // How often its stem is chosen.
  bool may_branch = false;     // Its machine code may have a branch, a call or a barrier.
  bool is_collective = false;  // The whole warp must execute it together.
  bool writes_memory = false;

  [[nodiscard]] std::string_view stem() const { return {name.data(), name.find('.')}; }
};

/// Adds operations that have something in common. Each of the other methods gives a narrower table.
class Table {
 public:
  explicit Table(std::vector<Operation>& all) : all_(&all) {}

  void add(const char* name, Type result, std::initializer_list<Slot> operands, const char* cuda,
           const char* ptx, Meaning meaning) const;

  /// Defines $t (s32), $i (signed), $b (b32), $w (32), $T (int), and ^1 to ^4: operands as a $T.
  [[nodiscard]] Table of(Type type, bool is_signed = false) const;
  /// Defines $s and $S, as `of` does $t and $T.
  [[nodiscard]] Table to(Type type, bool is_signed = false) const;
  /// Defines $r (rn, rz, rm, rp) and $R (rn, rz, rd, ru).
  [[nodiscard]] Table rounded(Rounding rounding) const;
  /// Defines $f (.ftz) and $z (.sat).
  [[nodiscard]] Table modified(bool flushes, bool saturates) const;
  [[nodiscard]] Table with(const char* word, const std::string& text) const;
  [[nodiscard]] Table variant(int number) const;
  [[nodiscard]] Table in_parts(unsigned parts) const;
  [[nodiscard]] Table since(int capability) const;
  [[nodiscard]] Table needing(unsigned needs) const;
  [[nodiscard]] Table weighing(unsigned weight) const;
  [[nodiscard]] Table branching(bool may_branch = true) const;
  [[nodiscard]] Table collective() const;
  [[nodiscard]] Table writing() const;
  [[nodiscard]] Table in_cuda_if(bool condition) const;
  [[nodiscard]] Table in_ptx_if(bool condition) const;

 private:
  template <class Change>
  [[nodiscard]] Table changed(const Change& change) const;
  [[nodiscard]] std::string expanded(std::string_view text) const;

  std::vector<Operation>* all_;
  Operation model_;
  std::vector<std::pair<char, std::string>> words_;
  bool in_cuda_ = true;
  bool in_ptx_ = true;
};

inline constexpr std::array both{false, true};
inline constexpr std::array roundings{Rounding::nearest, Rounding::to_zero, Rounding::down,
                                      Rounding::up};

const std::vector<Operation>& all_operations();
const Operation& operation_named(std::string_view name);
/// The operation of this stem, such as `copy`, whose name ends in this type.
const Operation& plain_operation(std::string_view stem, Type type);

// The families, in operations/.
void add_integers(const Table& table);
void add_bits(const Table& table);
void add_choices(const Table& table);
void add_packed(const Table& table);
void add_floats(const Table& table);
void add_conversions(const Table& table);
void add_memory(const Table& table);
void add_warps(const Table& table);

/// What the constant space's record holds.
inline constexpr std::array<u32, 8> constant_words{0x80017fff, 0xffff0000, 0x00ff80fe, 0x3f800000,
                                                   0x00000001, 0x80000000, 0x12345678, 0xfffffffb};

}  // namespace hunt
