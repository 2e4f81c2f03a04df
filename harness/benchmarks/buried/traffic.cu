// A city's traffic, second by second: routing, car following, signals and journey statistics.
#include <cfloat>
#include <cmath>
#include <limits>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <utility>

#include "device_array.cuh"

namespace city {

constexpr int kGroup = 128;
constexpr int kNoRoad = -1;
constexpr int kFar = std::numeric_limits<int>::max() / 2;
constexpr float kCarLength = 4.5f;
constexpr float kTick = 1.0f;

template <typename T>
struct Span {
  T* first;
  int count;

  __device__ T& operator[](int i) const { return first[i]; }
  __device__ T* begin() const { return first; }
  __device__ T* end() const { return first + count; }
};

template <typename T>
Span<T> span_of(const DeviceArray<T>& array) {
  return {array.get(), static_cast<int>(array.size())};
}

// Calls body(i) for each i below count, however large the grid is.
template <typename Body>
__device__ void for_each_index(int count, Body body) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    body(i);
  }
}

struct Road {
  int from;
  int to;
  float length;
  float speed_limit;
  int lanes;
  int signal_group;

  __device__ float capacity() const { return lanes * length / (2.0f * kCarLength); }

  // The Bureau of Public Roads' delay curve, in seconds.
  __device__ int travel_time(int cars) const {
    const float load = cars / capacity();
    return __float2int_ru(length / speed_limit * (1.0f + 0.15f * load * load * load * load));
  }
};

// A signal's plan is a ring of phases.
struct Phase {
  unsigned green_groups;
  int seconds;
  const Phase* next;
};

// Junctions with no signals stay in this phase.
__device__ Phase uncontrolled = {~0u, 3600, &uncontrolled};

struct Junction {
  const Phase* phase;
  int remaining;

  __device__ void enter(const Phase* next) {
    phase = next;
    remaining = next->seconds;
  }
  __device__ bool admits(const Road& road) const {
    return phase->green_groups >> road.signal_group & 1;
  }
};

struct PlanEntry {
  int junction;
  int first_phase;
  int phases;
  int offset;
};

enum class Status : unsigned char { kParked, kDriving, kArrived, kStranded };

struct Car {
  int road;
  float position;
  float speed;
  int departure;
  int arrival;
  Status status;
};

// The intelligent driver model.
struct Driver {
  float acceleration = 1.4f;
  float braking = 2.0f;
  float headway = 1.5f;
  float standing_gap = 2.0f;

  __device__ float respond(float speed, float limit, float gap, float closing) const {
    const float dynamic = speed * closing / (2.0f * sqrtf(acceleration * braking));
    const float wanted = standing_gap + fmaxf(0.0f, speed * headway + dynamic);
    const float crowding = wanted / fmaxf(gap, 0.1f);
    return acceleration * (1.0f - powf(speed / limit, 4.0f) - crowding * crowding);
  }
};

struct Totals {
  unsigned long long seconds;
  int arrived;
  int stranded;
  int longest;
};

struct Network {
  Span<Road> roads;
  Span<Junction> junctions;
  Span<int> occupancy;
  Span<int> distance;
  Span<int> exit;
};

__global__ void switch_off_signals(Span<Junction> junctions) {
  for_each_index(junctions.count, [&](int i) { junctions[i].enter(&uncontrolled); });
}

__global__ void install_plans(Span<PlanEntry> plans, Span<Phase> phases, Span<Junction> junctions) {
  for_each_index(plans.count, [&](int i) {
    const PlanEntry plan = plans[i];
    Phase* ring = &phases[plan.first_phase];
    for (int p = 0; p < plan.phases; ++p) ring[p].next = &ring[(p + 1) % plan.phases];
    junctions[plan.junction].enter(ring);
    junctions[plan.junction].remaining += plan.offset;
  });
}

__global__ void advance_signals(Span<Junction> junctions) {
  for_each_index(junctions.count, [&](int i) {
    Junction& junction = junctions[i];
    if (--junction.remaining <= 0) junction.enter(junction.phase->next);
  });
}

__global__ void count_cars(Span<Car> cars, Span<int> occupancy) {
  for_each_index(cars.count, [&](int i) {
    if (cars[i].status == Status::kDriving) atomicAdd(&occupancy[cars[i].road], 1);
  });
}

__global__ void forget_routes(Network net, int destination) {
  for_each_index(net.junctions.count, [&](int i) {
    net.distance[i] = i == destination ? 0 : kFar;
    net.exit[i] = kNoRoad;
  });
}

// One round of Bellman and Ford, backwards from the destination.
__global__ void relax(Network net, int* changed) {
  for_each_index(net.roads.count, [&](int i) {
    const Road& road = net.roads[i];
    const int onward = atomicAdd(&net.distance[road.to], 0);
    if (onward == kFar) return;
    const int through = onward + road.travel_time(net.occupancy[i]);
    if (atomicMin(&net.distance[road.from], through) > through) atomicExch(changed, 1);
  });
}

__global__ void choose_exits(Network net) {
  for_each_index(net.roads.count, [&](int i) {
    const Road& road = net.roads[i];
    const int through = net.distance[road.to] + road.travel_time(net.occupancy[i]);
    if (through == net.distance[road.from]) atomicMax(&net.exit[road.from], i);
  });
}

struct Leader {
  float gap;
  float speed;
};

__device__ Leader find_leader(const Car& car, Span<Car> cars, const Network& net) {
  const Road& road = net.roads[car.road];
  Leader leader{FLT_MAX, car.speed};
  if (!net.junctions[road.to].admits(road)) leader = {road.length - car.position, 0.0f};
  for (const Car& other : cars) {
    if (other.status != Status::kDriving || other.road != car.road) continue;
    const float ahead = other.position - car.position;
    if (ahead > 0.0f && ahead - kCarLength < leader.gap) leader = {ahead - kCarLength, other.speed};
  }
  return leader;
}

__device__ void cross_junction(Car& car, const Network& net, int now) {
  const Road& road = net.roads[car.road];
  if (net.distance[road.to] == 0) {
    car.status = Status::kArrived;
    car.arrival = now;
  } else if (net.exit[road.to] == kNoRoad) {
    car.status = Status::kStranded;
  } else {
    car.position -= road.length;
    car.road = net.exit[road.to];
  }
}

__global__ void drive(Span<Car> before, Span<Car> after, Network net, Driver driver, int now) {
  for_each_index(before.count, [&](int i) {
    Car car = before[i];
    if (car.status == Status::kParked && car.departure <= now) car.status = Status::kDriving;
    if (car.status == Status::kDriving) {
      const Road& road = net.roads[car.road];
      const Leader leader = find_leader(car, before, net);
      const float change =
          driver.respond(car.speed, road.speed_limit, leader.gap, car.speed - leader.speed);
      car.speed = fmaxf(0.0f, car.speed + change * kTick);
      car.position += car.speed * kTick;
      if (car.position >= road.length) cross_junction(car, net, now);
    }
    after[i] = car;
  });
}

__global__ void tally(Span<Car> cars, Totals* totals) {
  for_each_index(cars.count, [&](int i) {
    const Car& car = cars[i];
    if (car.status == Status::kStranded) atomicAdd(&totals->stranded, 1);
    if (car.status != Status::kArrived) return;
    const int journey = car.arrival - car.departure;
    atomicAdd(&totals->arrived, 1);
    atomicAdd(&totals->seconds, static_cast<unsigned long long>(journey));
    atomicMax(&totals->longest, journey);
  });
}

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), size_t items, Arguments&&... arguments) {
  if (items == 0) return;
  kernel<<<blocks_for(static_cast<int>(items), kGroup), kGroup>>>(
      std::forward<Arguments>(arguments)...);
  CUDA_CHECK(cudaGetLastError());
}

struct Scenario {
  int junctions = 0;
  int destination = 0;
  std::vector<Road> roads;
  std::vector<Phase> phases;
  std::vector<PlanEntry> plans;
  std::vector<Car> cars;

  void add_street(int a, int b, float length, int signal_group) {
    if (a >= junctions || b >= junctions) throw std::out_of_range("no such junction");
    roads.push_back({a, b, length, 13.9f, 1, signal_group});
    roads.push_back({b, a, length, 13.9f, 1, signal_group});
  }

  void add_signal(int junction, int green, int offset) {
    plans.push_back({junction, static_cast<int>(phases.size()), 4, offset});
    for (const unsigned groups : {1u, 2u}) {
      phases.push_back({groups, green, nullptr});
      phases.push_back({0u, 4, nullptr});
    }
  }
};

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario)
      : destination_(scenario.destination),
        roads_(scenario.roads),
        phases_(scenario.phases),
        junctions_(scenario.junctions),
        occupancy_(scenario.roads.size()),
        distance_(scenario.junctions),
        exit_(scenario.junctions),
        cars_(std::make_unique<DeviceArray<Car>>(scenario.cars)),
        spare_(std::make_unique<DeviceArray<Car>>(scenario.cars.size())) {
    const DeviceArray<PlanEntry> plans(scenario.plans);
    launch(switch_off_signals, junctions_.size(), span_of(junctions_));
    launch(install_plans, plans.size(), span_of(plans), span_of(phases_), span_of(junctions_));
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  Totals run(int seconds, const Driver& driver = Driver()) {
    for (int now = 0; now < seconds; ++now) {
      if (now % 60 == 0) reroute();
      launch(advance_signals, junctions_.size(), span_of(junctions_));
      launch(drive, cars_->size(), span_of(*cars_), span_of(*spare_), network(), driver, now);
      std::swap(cars_, spare_);
    }
    const DeviceArray<Totals> totals(1);
    launch(tally, cars_->size(), span_of(*cars_), totals.get());
    return totals.download().front();
  }

 private:
  Network network() const {
    return {span_of(roads_), span_of(junctions_), span_of(occupancy_), span_of(distance_),
            span_of(exit_)};
  }

  void reroute() {
    CUDA_CHECK(cudaMemset(occupancy_.get(), 0, occupancy_.size() * sizeof(int)));
    launch(count_cars, cars_->size(), span_of(*cars_), span_of(occupancy_));
    launch(forget_routes, junctions_.size(), network(), destination_);
    for (size_t round = 0; round < junctions_.size(); ++round) {
      const DeviceArray<int> changed(1);
      launch(relax, roads_.size(), network(), changed.get());
      if (!changed.download().front()) break;
    }
    launch(choose_exits, roads_.size(), network());
  }

  int destination_;
  DeviceArray<Road> roads_;
  DeviceArray<Phase> phases_;
  DeviceArray<Junction> junctions_;
  DeviceArray<int> occupancy_;
  DeviceArray<int> distance_;
  DeviceArray<int> exit_;
  std::unique_ptr<DeviceArray<Car>> cars_;
  std::unique_ptr<DeviceArray<Car>> spare_;
};

void report_rush_hour(std::ostream& out, const Scenario& scenario) {
  const Totals totals = Simulation(scenario).run(3600);
  out << totals.arrived << " arrived and " << totals.stranded << " found no route\n";
  if (totals.arrived == 0) return;
  out << "mean " << totals.seconds / totals.arrived << " s, longest " << totals.longest << " s\n";
}

}  // namespace city
