// Special registers. The clocks are not among them.
#include "interpreter/refusal.hpp"
#include "interpreter/thread.hpp"

namespace repro::interpreter {
namespace {

u32 thread_index(const Thread& t, std::size_t axis) {
  return position_in(t.block->grid->shape.block, t.warp->first_thread + t.lane).at(axis);
}

struct Special {
  std::string_view name;
  u32 (*value)(const Thread&);
};

constexpr auto specials = std::to_array<Special>({
    {"SRZ", [](const Thread&) { return 0U; }},
    {"SR_TID.X", [](const Thread& t) { return thread_index(t, 0); }},
    {"SR_TID.Y", [](const Thread& t) { return thread_index(t, 1); }},
    {"SR_TID.Z", [](const Thread& t) { return thread_index(t, 2); }},
    {"SR_CTAID.X", [](const Thread& t) { return t.block->index[0]; }},
    {"SR_CTAID.Y", [](const Thread& t) { return t.block->index[1]; }},
    {"SR_CTAID.Z", [](const Thread& t) { return t.block->index[2]; }},
    {"SR_LANEID", [](const Thread& t) { return t.lane; }},
    {"SR_EQMASK", [](const Thread& t) { return lane_bit(t.lane); }},
    {"SR_LTMASK", [](const Thread& t) -> u32 { return low_bits(t.lane); }},
    {"SR_LEMASK", [](const Thread& t) -> u32 { return low_bits(t.lane + 1); }},
    {"SR_GTMASK", [](const Thread& t) -> u32 { return ~low_bits(t.lane + 1); }},
    {"SR_GEMASK", [](const Thread& t) -> u32 { return ~low_bits(t.lane); }},
    {"SR_CgaCtaId", [](const Thread&) { return 0U; }},
    {"SR_SWINLO", [](const Thread&) { return static_cast<u32>(shared_window); }},
    {"SR_SWINHI", [](const Thread&) -> u32 { return shared_window >> 32; }},
    {"SR_LMEMHIOFF", [](const Thread& t) { return stack_top - t.block->grid->stack_bytes; }},
});

const Special& special_named(std::string_view name) {
  const auto* const found = std::ranges::find(specials, name, &Special::name);
  if (found == specials.end()) throw Refusal("unknown special register " + std::string(name));
  return *found;
}

void read_one(Thread& t) { t.set(special_named(t.value(1).suffix).value(t)); }

void read_pair(Thread& t) {
  t.set(special_named(t.value(1).suffix).value(t), t.has("32") ? 32 : 64);
}

constexpr auto table = std::to_array<Semantics>({
    {"S2R", read_one},
    {"S2UR", read_one},
    {"CS2R", read_pair},
    {"CS2UR", read_pair},
});

}  // namespace

constexpr Family special_registers = table;

void require_special_register(std::string_view name) { special_named(name); }

}  // namespace repro::interpreter
