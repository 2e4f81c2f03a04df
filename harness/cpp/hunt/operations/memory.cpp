// A thread's records in local, shared, global and constant memory: `own`, `near`, `far`, `fixed`.
// In CUDA C++ a record is a struct of arrays and bit-fields (see cuda_source.cpp); in PTX, an
// address.
#include <cstring>

#include "operation.hpp"

namespace hunt {
namespace {

using enum Type;

constexpr std::array record_names{"own", "near", "far", "fixed"};
constexpr std::array space_names{"local", "shared", "global", "const"};

/// `variant` holds the space, and above it a position in bits or a second space.
constexpr int placed(int space, int more) { return space | more << 2; }
Record& record(const Call& x) { return x.memory->records[x.variant & 3]; }
unsigned position(const Call& x) { return x.variant >> 2; }

u128 read(const Call& x, unsigned first_bit, unsigned bits) {
  u128 window = 0;
  std::memcpy(&window, &record(x)[first_bit < 128 ? 0 : 16], 16);
  return window >> (first_bit % 128) & ones(bits);
}

u128 write(const Call& x, unsigned first_bit, unsigned bits, u128 value) {
  u128 window = read(x, first_bit / 128 * 128, 128);
  const unsigned shift = first_bit % 128;
  window = (window & ~(ones(bits) << shift)) | (value & ones(bits)) << shift;
  std::memcpy(&record(x)[first_bit < 128 ? 0 : 16], &window, 16);
  x.memory->wrote_global |= (x.variant & 3) == global_space;
  return 0;
}

unsigned element(const Call& x) { return x.a * x.width() % 256; }
u128 load(Call& x) { return x.number(read(x, element(x), x.width())); }
u128 store(Call& x) { return write(x, element(x), x.width(), x.b); }

template <class Update>
u128 atomically(Call& x, const Update& update) {
  const u128 old = read(x, element(x), x.width());
  write(x, element(x), x.width(), update(old));
  return old;
}

/// Defines $p, which puts the address of element $1 in #l0, and $m, the mask of its index.
Table indexed(const Table& table, Type type, bool is_signed = false) {
  return table.of(type, is_signed)
      .with("$m", std::to_string(256 / width_of(type) - 1))
      .with("$p", "and.b32 #r0, $1, $m; mad.wide.u32 #l0, #r0, " +
                      std::to_string(width_of(type) / 8) + ", $n");
}

void add_elements(const Table& table, bool is_writable) {
  for (const Type type : {i8, i16, i32, i64}) {
    const Slot index{i32, 256 / width_of(type)};
    const Type value = type == i64 ? i64 : i32;
    for (const bool is_signed : both) {
      if (is_signed && type >= i32) break;
      indexed(table, type, is_signed)
          .add("get.$n.$t", value, {index}, "get<$T>($n, $1 & $m)", "$p; ld.$q.$t $0, [#l0]", load);
    }
    if (!is_writable) continue;
    indexed(table, type)
        .writing()
        .add("put.$n.$t", none, {index, value}, "put<$T>($n, $1 & $m, $2)",
             "$p; st.$q.$t [#l0], @2", store);
  }
  const Table vectors = indexed(table, i64);
  vectors.add("get.$n.v2", i32, {{i32, 4}}, "",
              "$p; ld.$q.v2.u32 {#r1, #r2}, [#l0]; sub.s32 $0, #r1, #r2",
              MEANS(load(x) - (load(x) >> 32)));
  if (!is_writable) return;
  vectors.writing().add("put.$n.v2", none, {{i32, 4}, i32, i32},
                        "put($n, $1 & $m, make_uint2($2, $3))", "$p; st.$q.v2.u32 [#l0], {$2, $3}",
                        MEANS(write(x, element(x), 64, x.c << 32 | x.b)));
  indexed(table, i128)
      .writing()
      .add("put.$n.v4", none, {{i32, 2}, i32, i32, i32},
           "put($n, $1 & $m, make_uint4($2, $3, $4, $2))",
           "$p; st.$q.v4.u32 [#l0], {$2, $3, $4, $2}",
           MEANS(write(x, element(x), 128, x.b << 96 | x.d << 64 | x.c << 32 | x.b)));
}

struct Member {
  const char* name;
  unsigned first_bit, bits;
  bool is_signed;
};

constexpr auto members = std::to_array<Member>({
    {"c[0]", 0, 8, true},
    {"c[1]", 8, 8, true},
    {"b[0]", 16, 8, false},
    {"b[1]", 24, 8, false},
    {"s", 32, 16, true},
    {"h", 48, 16, false},
    {"low", 64, 5, true},
    {"middle", 69, 11, false},
    {"high", 80, 16, true},
    {"w", 96, 32, false},
    {"v[0]", 128, 32, false},
    {"v[1]", 160, 32, false},
    {"v[2]", 192, 32, false},
    {"v[3]", 224, 32, false},
});

void add_members(const Table& table, int space) {
  for (int index = 0; index < std::ssize(members); ++index) {
    const Table named = table.variant(placed(space, index)).with("$e", members[index].name);
    named.add("member.$n.$e", i32, {}, "$n.$e", "", [](Call& x) -> u128 {
      const Member& member = members[position(x)];
      return extended(read(x, member.first_bit, member.bits), member.bits, member.is_signed);
    });
    named.writing().add(
        "setmember.$n.$e", none, {i32}, "$n.$e = $1", "",
        MEANS(write(x, members[position(x)].first_bit, members[position(x)].bits, x.a)));
  }
  table.add("member.$n.v", i32, {{i32, 4}}, "$n.v[$1 & 3]", "",
            MEANS(read(x, 128 + 32 * (x.a & 3), 32)));
  table.writing().add("setmember.$n.v", none, {{i32, 4}, i32}, "$n.v[$1 & 3] = $2", "",
                      MEANS(write(x, 128 + 32 * (x.a & 3), 32, x.b)));
  for (const int from : {local_space, shared_space, global_space}) {
    if (from == space) continue;
    table.variant(placed(space, from))
        .needing(1 << from)
        .with("$e", record_names[from])
        .writing()
        .add("assign.$n.$e", none, {}, "$n = $e", "", [](Call& x) -> u128 {
          record(x) = x.memory->records[position(x)];
          return write(x, 0, 0, 0);
        });
  }
}

// No other thread touches a record, so the result does not depend on any order.
void add_atomics(const Table& table) {
  const Slot index{i32, 8};
  const auto atomic = [&](const char* cuda, const char* ptx, bool is_signed, Meaning meaning) {
    indexed(table.writing().branching(), i32, is_signed)
        .with("$C", cuda)
        .with("$o", ptx)
        .add("atomic.$n.$o", i32, {index, i32}, "atomic$C(($T*)$n.v + ($1 & 3), ^2)",
             "and.b32 #r0, $1, 3; mad.wide.u32 #l0, #r0, 4, $n; atom.$q.$o $0, [#l0 + 16], $2",
             meaning);
  };
#define UPDATES(...)         \
  MEANS(x.a = 4 + (x.a & 3), \
        atomically(x, [&]([[maybe_unused]] u128 old) -> u128 { return __VA_ARGS__; }))
  atomic("Add", "add.u32", false, UPDATES(old + x.b));
  atomic("Min", "min.s32", true, UPDATES(x.least(old, x.b)));
  atomic("Max", "max.u32", false, UPDATES(x.most(old, x.b)));
  atomic("And", "and.b32", false, UPDATES(old & x.b));
  atomic("Xor", "xor.b32", false, UPDATES(old ^ x.b));
  atomic("Exch", "exch.b32", false, UPDATES(x.b));
  atomic("Inc", "inc.u32", false, UPDATES(old >= x.b ? 0 : old + 1));
  atomic("Dec", "dec.u32", false, UPDATES(old == 0 || old > x.b ? x.b : old - 1));
#undef UPDATES
}

// It copies the first $2 bytes of an element of `far`, and fills the rest with zeros.
u128 copy_asynchronously(Call& x) {
  const bool is_ordered = !x.memory->wrote_global;
  const unsigned bits = 8 * (x.b % (x.width() / 8));
  x.variant = global_space;
  const u128 copied = read(x, element(x), bits);
  x.variant = shared_space;
  return x.only_if(is_ordered, write(x, element(x), x.width(), copied));
}

}  // namespace

void add_memory(const Table& table) {
  for (const int space : {local_space, shared_space, global_space, constant_space}) {
    const Table named = table.variant(space)
                            .needing(1 << space)
                            .with("$n", record_names[space])
                            .with("$q", space_names[space]);
    add_elements(named, space != constant_space);
    if (space != constant_space) add_members(named, space);
    if (space == shared_space || space == global_space) add_atomics(named);
  }
  for (const Type type : {i32, i64, i128}) {
    const unsigned bytes = width_of(type) / 8;
    indexed(table.with("$n", "far"), type)
        .needing(needs_shared | needs_global)
        .since(80)
        .writing()
        .branching()
        .with("$y", std::to_string(bytes))
        .with("$Y", std::to_string(bytes - 1))
        .add("async.$y", none, {{i32, 32 / bytes}, {i32, bytes}}, "",
             "$p; mad.wide.u32 #l1, #r0, $y, near; and.b32 #r1, $2, $Y; "
             "cp.async.ca.shared.global [#l1], [#l0], $y, #r1; cp.async.wait_all",
             copy_asynchronously);
  }
}

}  // namespace hunt
