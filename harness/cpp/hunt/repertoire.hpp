// The few operations that one kernel is made of. Drawing few makes their combinations frequent.
#pragma once

#include <map>

#include "generator.hpp"
#include "values.hpp"

namespace hunt {

using Operations = std::vector<const Operation*>;

bool is_allowed(const Operation& operation, const Wish& wish);

class Repertoire {
 public:
  Repertoire(const Wish& wish, Random& random);

  Type favourite_type();
  /// One that gives this type; for `none`, one that writes to memory.
  const Operation* giving(Type type);
  /// Any of this stem that gives this type and has an operand of type `from`, or null.
  const Operation* of_stem(std::string_view stem, Type type, Type from);

  /// For each type of result, the operations of each stem.
  using Index = std::array<std::map<std::string_view, Operations>, type_facts.size()>;

 private:
  [[nodiscard]] bool suits(const Operation& operation) const;
  const Operations* draw_stem(Type type);

  const Index* index_;
  Random* random_;
  std::vector<Type> favourites_;
  bool uses_memory_;
  std::array<std::vector<const Operations*>, type_facts.size()> stems_;
  std::array<Operations, type_facts.size()> used_;
};

}  // namespace hunt
