#include "repertoire.hpp"

#include <algorithm>

namespace hunt {
namespace {

using enum Type;

const Repertoire::Index& index_for(const Wish& wish) {
  static std::pair<Wish, Repertoire::Index> last;
  if (last.first == wish) return last.second;
  last = {wish, {}};
  for (const Operation& operation : all_operations()) {
    if (!is_allowed(operation, wish)) continue;
    last.second[static_cast<u8>(operation.result)][operation.stem()].push_back(&operation);
  }
  return last.second;
}

const std::vector<std::vector<Type>> themes{
    {i32},
    {i32},
    {i32},
    {i64},
    {i32, i64},
    {i32, i64},
    {i16},
    {i16, i32},
    {i8, i16, i32},
    {i8, i32},
    {i16, i32, i64},
    {i64, i128},
    {f32},
    {f32},
    {f64},
    {f32, f64},
    {f32, i32},
    {f64, i32, i64},
    {f32, i8, i16, i32, i64},
    {f16},
    {f16, f32},
    {f16, f16x2},
    {f16x2},
    {f16, f16x2, f32, i16, i32},
    {bf16, f32},
    {bf16, bf16x2},
    {bf16x2, bf16, f32, i16, i32},
    {f16, bf16, f32, f64},
};

}  // namespace

bool is_allowed(const Operation& operation, const Wish& wish) {
  // With these, there is an operation for every type, and so a kernel for every wish.
  const bool is_basic =
      operation.stem() == "copy" || operation.name == "add.u32" || operation.name == "put.far.u32";
  return (is_basic || !wish.without.contains(operation.name)) && is_in(operation, wish.language) &&
         operation.capability <= wish.capability && (wish.may_wait || !operation.may_branch);
}

Repertoire::Repertoire(const Wish& wish, Random& random)
    : index_(&index_for(wish)), random_(&random), uses_memory_(random.percent(12)) {
  const auto is_missing = [&](Type type) {
    return !(*index_)[static_cast<u8>(type)].contains("add");
  };
  do {
    favourites_ = random.among(themes);
  } while (std::ranges::any_of(favourites_, is_missing));
}

Type Repertoire::favourite_type() {
  return uses_memory_ && random_->percent(35) ? none : random_->among(favourites_);
}

bool Repertoire::suits(const Operation& operation) const {
  if ((operation.needs & ~needs_fp8) != 0) return uses_memory_;
  return std::ranges::all_of(operation.operands, [&](const Slot& slot) {
    return slot.type == flag || slot.type == operation.result || slot.usual_limit != 0 ||
           std::ranges::count(favourites_, slot.type) != 0;
  });
}

const Operations* Repertoire::draw_stem(Type type) {
  constexpr unsigned heaviest = 8;
  const auto& stems = (*index_)[static_cast<u8>(type)];
  while (true) {
    const Operations& stem = std::next(stems.begin(), random_->below(stems.size()))->second;
    const Operation& sample = *random_->among(stem);
    const unsigned weight = uses_memory_ && sample.needs != 0 ? heaviest : sample.weight;
    const bool is_rare_guest = sample.needs == 0 && random_->percent(4);
    if (random_->below(heaviest) >= weight) continue;
    const auto fits = [&](const Operation* operation) { return suits(*operation); };
    if (is_rare_guest || std::ranges::any_of(stem, fits)) return &stem;
  }
}

const Operation* Repertoire::giving(Type type) {
  Operations& used = used_[static_cast<u8>(type)];
  if (!used.empty() && random_->percent(20)) return random_->among(used);
  auto& stems = stems_[static_cast<u8>(type)];
  if (stems.empty()) {
    for (unsigned left = 2 + random_->below(7); left > 0; --left) stems.push_back(draw_stem(type));
  }
  const Operations& stem = *random_->among(stems);
  const Operation* chosen = random_->among(stem);
  for (int left = 20; left > 0 && !suits(*chosen); --left) chosen = random_->among(stem);
  return used.emplace_back(chosen);
}

const Operation* Repertoire::of_stem(std::string_view stem, Type type, Type from) {
  const auto& stems = (*index_)[static_cast<u8>(type)];
  const auto found = stems.find(stem);
  if (found == stems.end()) return nullptr;
  Operations fitting;
  for (const Operation* operation : found->second) {
    if (std::ranges::count(operation->operands, from, &Slot::type) != 0)
      fitting.push_back(operation);
  }
  if (fitting.empty()) return nullptr;
  // A stem's plain forms come first, and are what an optimiser looks for.
  const unsigned any = random_->below(fitting.size());
  return fitting[random_->percent(50) ? any : std::min(any, random_->below(fitting.size()))];
}

}  // namespace hunt
