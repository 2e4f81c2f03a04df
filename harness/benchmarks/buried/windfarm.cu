// A wind farm's daily report from ten-minute records: power curves, losses, stops and gearboxes.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "device_array.cuh"

namespace scada {

constexpr int kTurbines = 40;
constexpr int kSlots = 144;
constexpr int kRecords = kTurbines * kSlots;
constexpr int kSectors = 4;
constexpr int kLoadBands = 2;
constexpr int kSpeedBins = 26;
constexpr int kRatedKw = 3000;
constexpr int kCutIn = 300;
constexpr int kCutOut = 2500;
constexpr int kSensorCeiling = 2000;
constexpr int kThreads = 64;

enum class State : int { kRunning, kIdle, kStopped, kInvalid };

struct Record {
  int wind;      // cm/s
  int heading;   // degrees
  int power;     // kW
  int oil_temp;  // tenths of a degree
};

// The maker's warranted curve, with a knot at each whole m/s.
class PowerCurve {
 public:
  PowerCurve() {
    for (int speed = 0; speed <= kSpeedBins; ++speed) {
      knots_[speed] = speed < 3 ? 0 : std::min(kRatedKw, speed * speed * speed * 7 / 4);
    }
  }

  __host__ __device__ int At(int wind) const {
    if (wind < kCutIn || wind >= kCutOut) return 0;
    const int bin = wind / 100;
    return knots_[bin] + (knots_[bin + 1] - knots_[bin]) * (wind % 100) / 100;
  }

 private:
  int knots_[kSpeedBins + 1];
};

// The span of the oil temperatures seen so far.
struct Envelope {
#ifdef EXPLICIT_CONSTRUCTORS
  __host__ __device__ Envelope() : low(kSensorCeiling), high(0) {}
  int low;
  int high;
#else
  int low = kSensorCeiling;
  int high = 0;
#endif

  __host__ __device__ void Include(int value) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  __host__ __device__ int Width() const { return high < low ? 0 : high - low; }
};

__host__ __device__ inline int SectorOf(const Record& record) {
  return (record.heading + 45) % 360 / 90;
}

__host__ __device__ inline int LoadBandOf(const Record& record) {
  return record.power * 2 >= kRatedKw ? 1 : 0;
}

__host__ __device__ inline State StateOf(const Record& record) {
  if (record.wind < 0 || record.oil_temp >= kSensorCeiling) return State::kInvalid;
  if (record.wind < kCutIn || record.wind >= kCutOut) return State::kIdle;
  return record.power > 0 ? State::kRunning : State::kStopped;
}

struct Produced {
  __device__ int operator()(const Record& record, State state) const {
    return state == State::kRunning ? record.power : 0;
  }
};

struct LostToStops {
  PowerCurve curve;
  __device__ int operator()(const Record& record, State state) const {
    return state == State::kStopped ? curve.At(record.wind) : 0;
  }
};

__global__ void Classify(const Record* records, State* states) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < kRecords) states[index] = StateOf(records[index]);
}

// One block for each turbine.
template <typename Measure>
__global__ void SumPerTurbine(const Record* records, const State* states, Measure measure,
                              int* sums) {
  __shared__ int partial[kThreads];
  const int lane = threadIdx.x;
  const int base = blockIdx.x * kSlots;
  int sum = 0;
  for (int slot = lane; slot < kSlots; slot += kThreads) {
    sum += measure(records[base + slot], states[base + slot]);
  }
  partial[lane] = sum;
  __syncthreads();
  for (int stride = kThreads / 2; stride > 0; stride /= 2) {
    if (lane < stride) partial[lane] += partial[lane + stride];
    __syncthreads();
  }
  if (lane == 0) sums[blockIdx.x] = partial[0];
}

__global__ void BinBySpeed(const Record* records, const State* states, int* power, int* samples) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= kRecords || states[index] != State::kRunning) return;
  const int bin = (records[index].wind + 50) / 100;
  atomicAdd(&power[bin], records[index].power);
  atomicAdd(&samples[bin], 1);
}

__global__ void DivideBins(const int* power, const int* samples, int* mean) {
  const int bin = threadIdx.x;
  if (bin < kSpeedBins) mean[bin] = samples[bin] > 0 ? power[bin] / samples[bin] : 0;
}

// A gap in the data neither ends a stop nor lengthens it.
__global__ void FindLongestStop(const State* states, int* longest) {
  const int turbine = blockIdx.x * blockDim.x + threadIdx.x;
  if (turbine >= kTurbines) return;
  int best = 0;
  int current = 0;
  for (int slot = 0; slot < kSlots; ++slot) {
    const State state = states[turbine * kSlots + slot];
    if (state == State::kInvalid) continue;
    current = state == State::kStopped ? current + 1 : 0;
    if (current > best) best = current;
  }
  longest[turbine] = best;
}

// Under like conditions a sound gearbox keeps a steady temperature.
__global__ void MeasureOilSwing(const Record* records, const State* states, int* swing) {
  const int turbine = blockIdx.x * blockDim.x + threadIdx.x;
  if (turbine >= kTurbines) return;
  Envelope seen[kSectors][kLoadBands] = {};
  for (int index = turbine * kSlots; index < (turbine + 1) * kSlots; ++index) {
    if (states[index] != State::kRunning) continue;
    const Record record = records[index];
    seen[SectorOf(record)][LoadBandOf(record)].Include(record.oil_temp);
  }
  int widest = 0;
  for (int sector = 0; sector < kSectors; ++sector) {
    for (int band = 0; band < kLoadBands; ++band) {
      const int width = seen[sector][band].Width();
      if (width > widest) widest = width;
    }
  }
  swing[turbine] = widest;
}

// Rank 0 is the highest score. Ties go to the lower turbine number.
__global__ void Rank(const int* scores, int* ranks) {
  const int turbine = blockIdx.x * blockDim.x + threadIdx.x;
  if (turbine >= kTurbines) return;
  int ahead = 0;
  for (int other = 0; other < kTurbines; ++other) {
    ahead +=
        scores[other] > scores[turbine] || (scores[other] == scores[turbine] && other < turbine);
  }
  ranks[turbine] = ahead;
}

using Report = std::map<std::string, std::vector<int>>;

class GpuAnalyst {
 public:
  explicit GpuAnalyst(const std::vector<Record>& records) : records_(records), states_(kRecords) {
    Classify<<<blocks_for(kRecords, kThreads), kThreads>>>(records_.get(), states_.get());
  }

  Report Analyse(const PowerCurve& curve) const {
    Report report;
    report["produced"] = Sum(Produced{});
    report["lost"] = Sum(LostToStops{curve});
    report["service order"] = Ranks(report["lost"]);
    report["measured curve"] = MeasuredCurve();

    DeviceArray<int> longest(kTurbines);
    DeviceArray<int> swing(kTurbines);
    FindLongestStop<<<1, kThreads>>>(states_.get(), longest.get());
    MeasureOilSwing<<<1, kThreads>>>(records_.get(), states_.get(), swing.get());
    CUDA_CHECK(cudaGetLastError());
    report["longest stop"] = longest.download();
    report["oil swing"] = swing.download();
    return report;
  }

 private:
  template <typename Measure>
  std::vector<int> Sum(const Measure& measure) const {
    DeviceArray<int> sums(kTurbines);
    SumPerTurbine<<<kTurbines, kThreads>>>(records_.get(), states_.get(), measure, sums.get());
    return sums.download();
  }

  std::vector<int> MeasuredCurve() const {
    DeviceArray<int> power(kSpeedBins), samples(kSpeedBins), mean(kSpeedBins);
    const int blocks = blocks_for(kRecords, kThreads);
    BinBySpeed<<<blocks, kThreads>>>(records_.get(), states_.get(), power.get(), samples.get());
    DivideBins<<<1, kThreads>>>(power.get(), samples.get(), mean.get());
    return mean.download();
  }

  static std::vector<int> Ranks(const std::vector<int>& scores) {
    DeviceArray<int> input(scores);
    DeviceArray<int> ranks(kTurbines);
    Rank<<<1, kThreads>>>(input.get(), ranks.get());
    return ranks.download();
  }

  DeviceArray<Record> records_;
  DeviceArray<State> states_;
};

Report AnalyseOnCpu(const std::vector<Record>& records, const PowerCurve& curve) {
  std::vector<int> produced(kTurbines), lost(kTurbines), longest(kTurbines), swing(kTurbines);
  std::map<int, std::vector<int>> power_by_speed;
  for (int turbine = 0; turbine < kTurbines; ++turbine) {
    std::map<std::pair<int, int>, std::vector<int>> temperatures;
    int stopped_for = 0;
    for (int slot = 0; slot < kSlots; ++slot) {
      const Record& record = records[turbine * kSlots + slot];
      const State state = StateOf(record);
      if (state == State::kStopped) {
        lost[turbine] += curve.At(record.wind);
        longest[turbine] = std::max(longest[turbine], ++stopped_for);
      } else if (state != State::kInvalid) {
        stopped_for = 0;
      }
      if (state != State::kRunning) continue;
      produced[turbine] += record.power;
      power_by_speed[(record.wind + 50) / 100].push_back(record.power);
      temperatures[{SectorOf(record), LoadBandOf(record)}].push_back(record.oil_temp);
    }
    for (const auto& entry : temperatures) {
      const auto ends = std::minmax_element(entry.second.begin(), entry.second.end());
      swing[turbine] = std::max(swing[turbine], *ends.second - *ends.first);
    }
  }

  std::vector<int> mean(kSpeedBins);
  for (const auto& entry : power_by_speed) {
    const int total = std::accumulate(entry.second.begin(), entry.second.end(), 0);
    mean[entry.first] = total / static_cast<int>(entry.second.size());
  }

  std::vector<int> order(kTurbines), ranks(kTurbines);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return lost[a] > lost[b]; });
  for (int rank = 0; rank < kTurbines; ++rank) ranks[order[rank]] = rank;

  return {{"produced", produced},    {"lost", lost},
          {"service order", ranks},  {"measured curve", mean},
          {"longest stop", longest}, {"oil swing", swing}};
}

// A front passes in the afternoon, and the wind veers all day.
std::vector<Record> SimulateDay(const PowerCurve& curve) {
  std::mt19937 engine(61400);
  const auto below = [&engine](std::uint32_t limit) { return static_cast<int>(engine() % limit); };
  std::vector<Record> records;
  for (int turbine = 0; turbine < kTurbines; ++turbine) {
    int repair_left = 0;
    for (int slot = 0; slot < kSlots; ++slot) {
      if (repair_left == 0 && below(90) == 0) repair_left = 2 + below(12);
      Record record;
      record.wind = 200 + 13 * std::min(slot, 190 - slot) + below(250);
      record.heading = (200 + 2 * slot + below(30)) % 360;
      record.power = repair_left > 0 ? 0 : curve.At(record.wind) * (88 + below(13)) / 100;
      record.oil_temp = 450 + record.power / 20 + below(turbine % 9 == 4 ? 160 : 30);
      if (below(70) == 0) record.wind = -1;
      if (repair_left > 0) --repair_left;
      records.push_back(record);
    }
  }
  return records;
}

bool Agree(const Report& actual, const Report& expected) {
  bool agree = true;
  for (const auto& column : expected) {
    const std::vector<int>& values = actual.at(column.first);
    const auto where = std::mismatch(values.begin(), values.end(), column.second.begin());
    if (where.first == values.end()) continue;
    std::cout << column.first << "[" << where.first - values.begin() << "] is " << *where.first
              << ", expected " << *where.second << "\n";
    agree = false;
  }
  return agree;
}

}  // namespace scada

int main() {
  const scada::PowerCurve curve;
  const std::vector<scada::Record> records = scada::SimulateDay(curve);
  const scada::Report report = scada::GpuAnalyst(records).Analyse(curve);
  if (!scada::Agree(report, scada::AnalyseOnCpu(records, curve))) return 1;
  const std::vector<int>& produced = report.at("produced");
  std::cout << std::accumulate(produced.begin(), produced.end(), 0) / 6000 << " MWh produced\n";
  return 0;
}
