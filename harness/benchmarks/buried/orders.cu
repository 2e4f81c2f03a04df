// A small query engine for a shop's orders: filter, compact, hash join and group by.
#include <algorithm>
#include <cstdint>
#include <iomanip>
#include <optional>
#include <sstream>
#include <string>
#include <type_traits>
#include <unordered_map>

#include "device_array.cuh"

namespace shop {

using Cents = long long;
using Day = int;

struct Order {
  int id;
  int customer;
  Day placed;
  Day shipped;
  int quantity;
  int unit_price;
  int discount_percent;
};

struct Customer {
  int id;
  int region;
  int segment;
};

namespace engine {

constexpr int block_size = 256;
constexpr int warp_size = 32;
constexpr int no_row = -1;
constexpr unsigned whole_warp = 0xffffffffu;

inline int grid_size(size_t rows) {
  return std::max(1, blocks_for(static_cast<int>(rows), block_size));
}

__device__ inline int row_index() { return blockIdx.x * block_size + threadIdx.x; }

// Predicates are expression templates, so that a whole WHERE clause is one kernel.
struct Predicate {};

template <class P>
constexpr bool is_predicate = std::is_base_of_v<Predicate, P>;

struct PlacedBetween : Predicate {
  Day first, last;
  PlacedBetween(Day first, Day last) : first(first), last(last) {}
  __device__ bool operator()(const Order& o) const { return o.placed >= first && o.placed <= last; }
};

struct ShippedWithin : Predicate {
  int days;
  explicit ShippedWithin(int days) : days(days) {}
  __device__ bool operator()(const Order& o) const { return o.shipped - o.placed <= days; }
};

template <class Left, class Right>
struct Both : Predicate {
  Left left;
  Right right;
  Both(Left left, Right right) : left(left), right(right) {}
  template <class Row>
  __device__ bool operator()(const Row& row) const {
    return left(row) && right(row);
  }
};

template <class Inner>
struct Not : Predicate {
  Inner inner;
  explicit Not(Inner inner) : inner(inner) {}
  template <class Row>
  __device__ bool operator()(const Row& row) const {
    return !inner(row);
  }
};

template <class L, class R, class = std::enable_if_t<is_predicate<L> && is_predicate<R>>>
Both<L, R> operator&&(L left, R right) {
  return {left, right};
}

template <class P, class = std::enable_if_t<is_predicate<P>>>
Not<P> operator!(P inner) {
  return Not<P>(inner);
}

// Each warp reserves room for its rows with one atomic.
template <class Row, class Where>
__global__ void select_rows(const Row* rows, int count, Where where, int* selected, int* total) {
  const int row = row_index();
  const bool keep = row < count && where(rows[row]);
  const unsigned votes = __ballot_sync(whole_warp, keep);
  const int lane = threadIdx.x % warp_size;
  int base = 0;
  if (lane == 0) base = atomicAdd(total, __popc(votes));
  base = __shfl_sync(whole_warp, base, 0);
  if (keep) selected[base + __popc(votes & ((1u << lane) - 1))] = row;
}

template <int Order::*Field>
__global__ void project(const Order* orders, const int* selected, int count, int* column) {
  const int i = row_index();
  if (i < count) column[i] = orders[selected[i]].*Field;
}

__global__ void net_revenue(const Order* orders, const int* selected, int count, Cents* column) {
  const int i = row_index();
  if (i >= count) return;
  const Order order = orders[selected[i]];
  const Cents gross = static_cast<Cents>(order.quantity) * order.unit_price;
  column[i] = gross - gross * order.discount_percent / 100;
}

// Open addressing with linear probing. The capacity is a power of two.
struct HashTable {
  int* keys;
  int* values;
  unsigned mask;

  __device__ unsigned home(int key) const { return (key * 2654435761u >> 7) & mask; }

  __device__ void insert(int key, int value) const {
    for (unsigned step = 0; step <= mask; ++step) {
      const unsigned slot = (home(key) + step) & mask;
      if (atomicCAS(&keys[slot], no_row, key) != no_row) continue;
      values[slot] = value;
      return;
    }
  }

  __device__ int find(int key) const {
    for (unsigned step = 0; step <= mask; ++step) {
      const unsigned slot = (home(key) + step) & mask;
      if (keys[slot] == key) return values[slot];
      if (keys[slot] == no_row) break;
    }
    return no_row;
  }
};

__global__ void index_regions(const Customer* customers, int count, HashTable table) {
  const int i = row_index();
  if (i < count) table.insert(customers[i].id, customers[i].region);
}

__global__ void look_up(HashTable table, int* column, int count) {
  const int i = row_index();
  if (i < count) column[i] = table.find(column[i]);
}

struct Group {
  unsigned long long sum;
  Cents largest;
  int rows;

  __device__ void merge(const Group& other) {
    atomicAdd(&sum, other.sum);
    atomicMax(&largest, other.largest);
    atomicAdd(&rows, other.rows);
  }
};

template <class Value>
__global__ void group_by(const int* keys, const Value* values, int count, Group* groups,
                         int group_count) {
  extern __shared__ Group partial[];
  for (int g = threadIdx.x; g < group_count; g += block_size) partial[g] = Group{};
  __syncthreads();
  const int i = row_index();
  if (i < count && keys[i] >= 0 && keys[i] < group_count) {
    partial[keys[i]].merge({static_cast<unsigned long long>(values[i]), values[i], 1});
  }
  __syncthreads();
  for (int g = threadIdx.x; g < group_count; g += block_size) {
    if (partial[g].rows != 0) groups[g].merge(partial[g]);
  }
}

class RegionIndex {
 public:
  explicit RegionIndex(const std::vector<Customer>& customers)
      : keys_(std::vector<int>(capacity_for(customers.size()), no_row)), values_(keys_.size()) {
    const DeviceArray<Customer> rows(customers);
    index_regions<<<grid_size(rows.size()), block_size>>>(rows.get(), int(rows.size()), table());
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  void translate(const DeviceArray<int>& column) const {
    look_up<<<grid_size(column.size()), block_size>>>(table(), column.get(), int(column.size()));
  }

 private:
  static size_t capacity_for(size_t rows) {
    size_t capacity = 16;
    while (capacity < 2 * rows) capacity *= 2;
    return capacity;
  }

  HashTable table() const { return {keys_.get(), values_.get(), unsigned(keys_.size() - 1)}; }

  DeviceArray<int> keys_;
  DeviceArray<int> values_;
};

class Selection {
 public:
  template <class Where>
  Selection(const DeviceArray<Order>& orders, Where where) : orders_(orders), rows_(orders.size()) {
    const DeviceArray<int> total(1);
    select_rows<<<grid_size(orders.size()), block_size>>>(orders.get(), int(orders.size()), where,
                                                          rows_.get(), total.get());
    count_ = total.download()[0];
  }

  int size() const { return count_; }

  template <int Order::*Field>
  void read(const DeviceArray<int>& column) const {
    project<Field>
        <<<grid_size(count_), block_size>>>(orders_.get(), rows_.get(), count_, column.get());
  }

  void read_revenue(const DeviceArray<Cents>& column) const {
    net_revenue<<<grid_size(count_), block_size>>>(orders_.get(), rows_.get(), count_,
                                                   column.get());
  }

 private:
  const DeviceArray<Order>& orders_;
  DeviceArray<int> rows_;
  int count_ = 0;
};

template <class Value>
std::vector<Group> aggregate(const DeviceArray<int>& keys, const DeviceArray<Value>& values,
                             int group_count) {
  const DeviceArray<Group> groups(group_count);
  group_by<<<grid_size(keys.size()), block_size, group_count * sizeof(Group)>>>(
      keys.get(), values.get(), int(keys.size()), groups.get(), group_count);
  CUDA_CHECK(cudaGetLastError());
  return groups.download();
}

}  // namespace engine

class Dictionary {
 public:
  int intern(const std::string& name) {
    const auto [entry, added] = codes_.try_emplace(name, size());
    if (added) names_.push_back(name);
    return entry->second;
  }

  const std::string& name(int code) const { return names_.at(code); }
  int size() const { return static_cast<int>(names_.size()); }

 private:
  std::unordered_map<std::string, int> codes_;
  std::vector<std::string> names_;
};

std::string dollars(unsigned long long cents) {
  std::ostringstream text;
  text << '$' << cents / 100 << '.' << std::setw(2) << std::setfill('0') << cents % 100;
  return text.str();
}

class Warehouse {
 public:
  Warehouse(const std::vector<Order>& orders, const std::vector<Customer>& customers,
            Dictionary regions)
      : orders_(orders), index_(customers), regions_(std::move(regions)) {}

  template <class Where>
  std::optional<std::string> revenue_by_region(Where where) const {
    const engine::Selection selection(orders_, where);
    if (selection.size() == 0) return std::nullopt;
    const DeviceArray<int> region(selection.size());
    const DeviceArray<Cents> revenue(selection.size());
    selection.read<&Order::customer>(region);
    selection.read_revenue(revenue);
    index_.translate(region);
    return format(engine::aggregate(region, revenue, regions_.size()));
  }

 private:
  std::string format(const std::vector<engine::Group>& groups) const {
    std::ostringstream table;
    for (int code = 0; code < regions_.size(); ++code) {
      const engine::Group& group = groups[code];
      if (group.rows == 0) continue;
      table << std::left << std::setw(16) << regions_.name(code) << std::right << std::setw(8)
            << group.rows << std::setw(16) << dollars(group.sum) << std::setw(12)
            << dollars(group.largest) << '\n';
    }
    return table.str();
  }

  DeviceArray<Order> orders_;
  engine::RegionIndex index_;
  Dictionary regions_;
};

std::string quarterly_report(const Warehouse& warehouse, Day first_day) {
  const engine::PlacedBetween quarter(first_day, first_day + 90);
  const auto all = warehouse.revenue_by_region(quarter);
  const auto late = warehouse.revenue_by_region(quarter && !engine::ShippedWithin(5));
  return "All orders\n" + all.value_or("none\n") + "\nShipped late\n" + late.value_or("none\n");
}

}  // namespace shop
