// Turns one sweep of a warehouse robot's lidar into a cost map, in millimetres.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <tuple>

#include "device_array.cuh"

namespace nav {

constexpr int kPoints = 1500;
constexpr int kThreadsPerBlock = 64;
constexpr int kUnit = 1 << 12;  // 1.0 in a rotation matrix.
constexpr int kCellSize = 250;
constexpr int kMapSide = 32;
constexpr int kCells = kMapSide * kMapSide;
constexpr int kOutside = -1;
constexpr int kLethal = 254;

struct Point {
  int x, y, z;
};

// Where the sensor sits on the robot.
class Mount {
 public:
  Mount(int cosine, int sine, Point offset) : cosine_(cosine), sine_(sine), offset_(offset) {}

  __host__ __device__ Point to_robot(Point p) const {
    return {(cosine_ * p.x - sine_ * p.y) / kUnit + offset_.x,
            (sine_ * p.x + cosine_ * p.y) / kUnit + offset_.y, p.z + offset_.z};
  }

 private:
  int cosine_;
  int sine_;
  Point offset_;
};

template <typename T>
struct Grid {
  T* cells;

  __host__ __device__ static bool contains(int column, int row) {
    return column >= 0 && column < kMapSide && row >= 0 && row < kMapSide;
  }
  __host__ __device__ T& at(int column, int row) const { return cells[row * kMapSide + column]; }
  __host__ __device__ int value_or(int column, int row, int fallback) const {
    return contains(column, row) ? at(column, row) : fallback;
  }
};

__host__ __device__ inline bool within(int value, int extent) {
  return static_cast<unsigned>(value) < static_cast<unsigned>(extent);
}

__host__ __device__ inline int cell_of(Point p) {
  constexpr int kHalf = kMapSide * kCellSize / 2;
  if (!within(p.x + kHalf, 2 * kHalf) || !within(p.y + kHalf, 2 * kHalf)) return kOutside;
  return (p.y + kHalf) / kCellSize * kMapSide + (p.x + kHalf) / kCellSize;
}

// The cost of a cell, from what is in it and how far it is from something lethal.
struct CostModel {
  int hits_to_block;
  int decay;

  __host__ __device__ int own_cost(int hits, int holes) const {
    if (holes > 0 || hits >= hits_to_block) return kLethal;
    return hits * 40;
  }
  __host__ __device__ int spread(int cost, int squared_distance) const {
    if (squared_distance == 0) return cost;
    return cost == kLethal ? kLethal * decay / (decay + 4 * squared_distance) : 0;
  }
};

template <int Radius>
__host__ __device__ int inflated(Grid<const int> costs, CostModel model, int column, int row) {
  int worst = 0;
  for (int dy = -Radius; dy <= Radius; ++dy) {
    for (int dx = -Radius; dx <= Radius; ++dx) {
      const int cost = model.spread(costs.value_or(column + dx, row + dy, 0), dx * dx + dy * dy);
      if (cost > worst) worst = cost;
    }
  }
  return worst;
}

namespace kernels {

__device__ inline int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void project(const Point* sweep, int count, Mount mount, int* cells, int* heights) {
  const int id = thread_id();
  if (id >= count) return;
  const Point p = mount.to_robot(sweep[id]);
  cells[id] = cell_of(p);
  heights[id] = p.z;
}

// A return is an obstacle, a hole in the floor, or something that the robot fits under.
__global__ void sort_returns(const int* cells, const int* heights, int count, int clearance,
                             int* hits, int* holes, int* overhead) {
  const int id = thread_id();
  if (id >= count) return;
  const int cell = cells[id];
  if (cell == kOutside) return;
  const int height = heights[id];
  if (height < clearance) {
    if (within(height, clearance)) {
      atomicAdd(&hits[cell], 1);
    } else {
      atomicMax(&holes[cell], -height);
    }
  } else {
    atomicAdd(overhead, 1);
  }
}

__global__ void price_cells(const int* hits, const int* holes, CostModel model, int* costs) {
  const int id = thread_id();
  if (id < kCells) costs[id] = model.own_cost(hits[id], holes[id]);
}

template <int Radius>
__global__ void inflate(Grid<const int> costs, CostModel model, Grid<int> out) {
  const int column = threadIdx.x;
  const int row = blockIdx.x;
  out.at(column, row) = inflated<Radius>(costs, model, column, row);
}

// The cost of driving straight along each row.
__global__ void price_lanes(Grid<const int> costs, int* lanes) {
  __shared__ int sums[kMapSide];
  const int column = threadIdx.x;
  sums[column] = costs.at(column, blockIdx.x);
  __syncthreads();
  for (int half = kMapSide / 2; half >= 1; half >>= 1) {
    if (column < half) sums[column] += sums[column + half];
    __syncthreads();
  }
  if (column == 0) lanes[blockIdx.x] = sums[0];
}

}  // namespace kernels

struct Robot {
  Mount mount;
  int clearance;
  CostModel model;
};

using Layers = std::map<std::string, std::vector<int>>;

class Mapper {
 public:
  explicit Mapper(const Robot& robot) : robot_(robot) {}
  virtual ~Mapper() = default;
  virtual Layers map(const std::vector<Point>& sweep) const = 0;

 protected:
  static constexpr int kInflation = 2;
  Robot robot_;
};

class GpuMapper final : public Mapper {
 public:
  using Mapper::Mapper;

  Layers map(const std::vector<Point>& sweep) const override {
    const int count = static_cast<int>(sweep.size());
    const int blocks = blocks_for(count, kThreadsPerBlock);
    DeviceArray<Point> points(sweep);
    DeviceArray<int> cells(sweep.size()), heights(sweep.size());
    DeviceArray<int> hits(kCells), holes(kCells), overhead(1);
    DeviceArray<int> raw(kCells), costs(kCells), lanes(kMapSide);

    kernels::project<<<blocks, kThreadsPerBlock>>>(points.get(), count, robot_.mount, cells.get(),
                                                   heights.get());
    kernels::sort_returns<<<blocks, kThreadsPerBlock>>>(cells.get(), heights.get(), count,
                                                        robot_.clearance, hits.get(), holes.get(),
                                                        overhead.get());
    kernels::price_cells<<<kCells / kThreadsPerBlock, kThreadsPerBlock>>>(hits.get(), holes.get(),
                                                                          robot_.model, raw.get());
    kernels::inflate<kInflation>
        <<<kMapSide, kMapSide>>>(Grid<const int>{raw.get()}, robot_.model, Grid<int>{costs.get()});
    kernels::price_lanes<<<kMapSide, kMapSide>>>(Grid<const int>{costs.get()}, lanes.get());
    CUDA_CHECK(cudaGetLastError());

    Layers layers;
    layers["cells"] = cells.download();
    layers["hits"] = hits.download();
    layers["holes"] = holes.download();
    layers["overhead"] = overhead.download();
    layers["costs"] = costs.download();
    layers["lanes"] = lanes.download();
    return layers;
  }
};

class CpuMapper final : public Mapper {
 public:
  using Mapper::Mapper;

  Layers map(const std::vector<Point>& sweep) const override {
    std::vector<int> cells, hits(kCells), holes(kCells), overhead(1);
    for (const Point& measured : sweep) {
      const Point p = robot_.mount.to_robot(measured);
      const int cell = cell_of(p);
      cells.push_back(cell);
      if (cell == kOutside) continue;
      if (p.z < 0) {
        holes[cell] = std::max(holes[cell], -p.z);
      } else if (p.z < robot_.clearance) {
        ++hits[cell];
      } else {
        ++overhead[0];
      }
    }

    std::vector<int> raw(kCells), costs(kCells), lanes(kMapSide);
    std::transform(hits.begin(), hits.end(), holes.begin(), raw.begin(),
                   [this](int hit, int hole) { return robot_.model.own_cost(hit, hole); });
    for (int cell = 0; cell < kCells; ++cell) {
      const int row = cell / kMapSide;
      costs[cell] = inflated<kInflation>({raw.data()}, robot_.model, cell % kMapSide, row);
      lanes[row] += costs[cell];
    }
    return {{"cells", cells},       {"hits", hits},   {"holes", holes},
            {"overhead", overhead}, {"costs", costs}, {"lanes", lanes}};
  }
};

// An aisle between two racks, with a gantry above it and the edge of a loading dock ahead.
class Warehouse {
 public:
  std::vector<Point> sweep(int count) {
    std::vector<Point> points;
    while (static_cast<int>(points.size()) < count) {
      const int surface = draw(0, 9);
      if (surface < 6) {
        points.push_back(sample(surface % 2 ? kLeftRack : kRightRack));
      } else {
        points.push_back(sample(surface < 9 ? kGantry : kDock));
      }
    }
    return points;
  }

 private:
  struct Box {
    Point low, high;
  };
  static constexpr Box kLeftRack{{-4500, 1400, -300}, {2500, 1900, 2600}};
  static constexpr Box kRightRack{{-4500, -1900, -300}, {2500, -1400, 2600}};
  static constexpr Box kGantry{{-600, -1400, 2200}, {-200, 1400, 2500}};
  static constexpr Box kDock{{2900, -1000, -1500}, {3600, 1000, -600}};

  int draw(int low, int high) {
    state_ = state_ * 1664525u + 1013904223u;
    return low + static_cast<int>((state_ >> 8) % static_cast<std::uint32_t>(high - low + 1));
  }

  Point sample(const Box& box) {
    const int x = draw(box.low.x, box.high.x);
    const int y = draw(box.low.y, box.high.y);
    const int z = draw(box.low.z, box.high.z);
    return {x, y, z};
  }

  std::uint32_t state_ = 7;
};

bool agree(const Layers& gpu, const Layers& cpu) {
  bool all = true;
  for (const auto& [name, expected] : cpu) {
    const std::vector<int>& actual = gpu.at(name);
    int wrong = 0;
    size_t first = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (actual[i] != expected[i] && wrong++ == 0) first = i;
    }
    if (wrong == 0) continue;
    std::cout << "layer " << name << " differs in " << wrong << " places, first at " << first
              << ": " << actual[first] << " instead of " << expected[first] << '\n';
    all = false;
  }
  return all;
}

std::tuple<int, int> cheapest_lane(const Layers& layers) {
  const std::vector<int>& lanes = layers.at("lanes");
  const auto middle = lanes.begin() + kMapSide / 2;
  const auto best = std::min_element(middle - 4, middle + 4);
  return {static_cast<int>(best - middle) * kCellSize, *best};
}

}  // namespace nav

int main() {
  // The sensor is turned by five degrees, and is 35 cm above the floor.
  const nav::Robot robot{nav::Mount(4080, 357, {120, 0, 350}), 1800, {4, 6}};
  const std::vector<nav::Point> sweep = nav::Warehouse().sweep(nav::kPoints);

  const nav::Layers gpu = nav::GpuMapper(robot).map(sweep);
  const nav::Layers cpu = nav::CpuMapper(robot).map(sweep);
  if (!nav::agree(gpu, cpu)) return 1;

  const auto [offset, cost] = nav::cheapest_lane(gpu);
  std::cout << "best lane is " << offset << " mm to the left, at a cost of " << cost << '\n';
  return 0;
}
