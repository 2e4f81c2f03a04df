// Loads and stores.
#include "interpreter/addresses.hpp"

namespace repro::interpreter {
namespace {

template <class Source>
void fill_registers(const Thread& t, const Source& word_at) {
  const unsigned size = access_size(t);
  std::array<Word, 4> words;
  for (unsigned at = 0; at < size; at += 4) words.at(at / 4) = word_at(at, std::min(size, 4U));
  if (t.has("S8") || t.has("S16")) {
    words[0].bits = sign_extended(words[0].bits, 8 * size);
    words[0].unknown = sign_extended(words[0].unknown, 8 * size);
  }
  for (unsigned at = 0; at < size; at += 4) t.set_exact(words.at(at / 4), at / 4);
}

template <Space space>
void load(Thread& t) {
  const Place place = locate(t, t.value(1), space, false);
  fill_registers(
      t, [&](unsigned at, unsigned size) { return place.bytes->load(place.offset + at, size); });
}

void load_constant(Thread& t) {
  fill_registers(t, [&t](unsigned at, unsigned size) { return t.constant(t.value(1), at, size); });
}

template <Space space>
void store(Thread& t) {
  const auto [bytes, offset] = locate(t, t.value(0), space, true);
  const unsigned size = access_size(t);
  for (unsigned at = 0; at < size; at += 4) {
    bytes->store(offset + at, std::min(size, 4U), t.exact(1, at / 4));
  }
}

// D asks for the shared memory of any block in the cluster, and here a cluster is one block.
void query_space(Thread& t) {
  const Space asked = t.has("G") ? Space::global : t.has("L") ? Space::local : Space::shared;
  t.set_predicate(0, space_of(address_in(t, t.value(1), Space::generic)) == asked);
  t.set_exact(Word::doubtful(Doubt::reg));
}

constexpr auto table = std::to_array<Semantics>({
    {"LD", load<Space::generic>},
    {"LDG", load<Space::global>},
    {"LDS", load<Space::shared>},
    {"LDL", load<Space::local>},
    {"LDC", load_constant},
    {"LDCU", load_constant},
    {"ST", store<Space::generic>},
    {"STG", store<Space::global>},
    {"STS", store<Space::shared>},
    {"STL", store<Space::local>},
    {"QSPC", query_space},
});

}  // namespace

constexpr Family loads = table;

}  // namespace repro::interpreter
