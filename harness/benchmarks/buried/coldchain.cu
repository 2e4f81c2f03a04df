// Ingests the temperature loggers of refrigerated trailers, and grades each shipment.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <string>

#include "device_array.cuh"

namespace coldchain {

constexpr int kTrailers = 24;
constexpr int kPacketsPerTrailer = 32;
constexpr int kPackets = kTrailers * kPacketsPerTrailer;
constexpr int kProbes = 16;
constexpr int kBlock = 96;
constexpr int kColdest = -32;
constexpr int kBucketWidth = 4;
constexpr int kBuckets = 16;
constexpr int kMinutesPerPacket = 5;

// The first probe hangs by the door, where it reads warmer than the cargo.
constexpr int kDoorProbe = 0;
constexpr int kDoorBias = 2;

// One radio packet: whole degrees Celsius, from the door to the front wall.
struct alignas(16) Packet {
  signed char celsius[kProbes];
};

struct Range {
  int low;
  int high;

  __host__ __device__ static Range empty() { return {127, -128}; }
  __host__ __device__ void include(int value) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  __host__ __device__ void include(Range other) {
    if (other.low < low) low = other.low;
    if (other.high > high) high = other.high;
  }
  __host__ __device__ int width() const { return high - low; }
};

enum class Grade : int { kAccept, kInspect, kReject };

struct Contract {
  signed char ceiling;
  int widest_swing;
  int longest_excursion;  // In minutes.

  __host__ __device__ Grade grade(Range seen, int excursion) const {
    if (excursion > longest_excursion) return Grade::kReject;
    return seen.width() > widest_swing ? Grade::kInspect : Grade::kAccept;
  }
};

// CRC-8 as the loggers compute it.
template <unsigned Polynomial>
class Crc8 {
 public:
  __host__ __device__ void feed(unsigned char byte) {
    state_ ^= byte;
    for (int bit = 0; bit < 8; ++bit) {
      state_ = ((state_ << 1) ^ ((state_ & 0x80) ? Polynomial : 0)) & 0xff;
    }
  }
  __host__ __device__ unsigned value() const { return state_; }

 private:
  unsigned state_ = 0xff;
};

__host__ __device__ inline unsigned checksum(const Packet& packet) {
  Crc8<0x31> crc;
  for (int probe = 0; probe < kProbes; ++probe) {
    crc.feed(static_cast<unsigned char>(packet.celsius[probe]));
  }
  return crc.value();
}

__host__ __device__ inline int bucket_of(int celsius) {
  if (celsius < kColdest) return 0;
  const int bucket = (celsius - kColdest) / kBucketWidth;
  return bucket < kBuckets ? bucket : kBuckets - 1;
}

__host__ __device__ inline signed char cargo_estimate(signed char door) {
  return static_cast<signed char>(door - kDoorBias);
}

__global__ void verify_packets(const Packet* inbox, const unsigned* sent, int count, int* damaged) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) damaged[i] = checksum(inbox[i]) != sent[i];
}

// Moves packets to the journal, and raises an alarm for those that are too warm.
__global__ void journal_packets(const Packet* __restrict__ inbox, Packet* journal, int* alarms,
                                signed char ceiling, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const signed char door = inbox[i].celsius[kDoorProbe];
  journal[i] = inbox[i];
  alarms[i] = cargo_estimate(door) > ceiling;
}

// One block for each trailer, and one thread for each of its packets.
__global__ void cargo_ranges(const Packet* journal, const int* damaged, Range* ranges) {
  __shared__ Range partial[kPacketsPerTrailer];
  const int i = blockIdx.x * kPacketsPerTrailer + threadIdx.x;
  Range mine = Range::empty();
  if (!damaged[i]) {
    for (int probe = kDoorProbe + 1; probe < kProbes; ++probe) {
      mine.include(journal[i].celsius[probe]);
    }
  }
  partial[threadIdx.x] = mine;
  __syncthreads();
  for (unsigned stride = kPacketsPerTrailer / 2; stride > 0; stride /= 2) {
    if (threadIdx.x < stride) partial[threadIdx.x].include(partial[threadIdx.x + stride]);
    __syncthreads();
  }
  if (threadIdx.x == 0) ranges[blockIdx.x] = partial[0];
}

__global__ void fleet_histogram(const Packet* journal, int count, int* histogram) {
  __shared__ int local[kBuckets];
  if (threadIdx.x < kBuckets) local[threadIdx.x] = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    for (int probe = 0; probe < kProbes; ++probe) {
      atomicAdd(&local[bucket_of(journal[i].celsius[probe])], 1);
    }
  }
  __syncthreads();
  if (threadIdx.x < kBuckets) atomicAdd(&histogram[threadIdx.x], local[threadIdx.x]);
}

__global__ void grade_shipments(const int* alarms, const Range* ranges, Contract contract,
                                int* excursions, Grade* grades) {
  const int trailer = threadIdx.x;
  int run = 0;
  int longest = 0;
  for (int step = 0; step < kPacketsPerTrailer; ++step) {
    run = alarms[trailer * kPacketsPerTrailer + step] ? run + kMinutesPerPacket : 0;
    if (run > longest) longest = run;
  }
  excursions[trailer] = longest;
  grades[trailer] = contract.grade(ranges[trailer], longest);
}

struct Upload {
  std::vector<Packet> packets;
  std::vector<unsigned> checksums;
};

// Chilled produce at about 4 degrees. Some trailers stand open at a dock for a while.
class FleetSimulator {
 public:
  explicit FleetSimulator(unsigned seed) : random_(seed) {}

  Upload drive() {
    Upload upload;
    for (int trailer = 0; trailer < kTrailers; ++trailer) {
      const int opened = between(4, 20);
      const int closed = opened + (trailer % 3 == 0 ? between(2, 10) : 0);
      for (int step = 0; step < kPacketsPerTrailer; ++step) {
        const Packet packet = measure(step >= opened && step < closed);
        upload.packets.push_back(packet);
        upload.checksums.push_back(checksum(packet) ^ (between(0, 49) == 0 ? 0x10 : 0));
      }
    }
    return upload;
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  Packet measure(bool open) {
    Packet packet{};
    for (int probe = 0; probe < kProbes; ++probe) {
      const int draught = open ? std::max(0, 10 - 3 * probe) : 0;
      const int bias = probe == kDoorProbe ? kDoorBias : 0;
      packet.celsius[probe] = static_cast<signed char>(between(2, 6) + draught + bias);
    }
    return packet;
  }

  std::mt19937 random_;
};

struct Findings {
  std::vector<Packet> journal;
  std::vector<int> damaged;
  std::vector<int> alarms;
  std::vector<Range> ranges;
  std::vector<int> histogram;
  std::vector<int> excursions;
  std::vector<Grade> grades;
};

Findings assess_on_gpu(const Upload& upload, const Contract& contract) {
  const DeviceArray<Packet> inbox(upload.packets);
  const DeviceArray<unsigned> checksums(upload.checksums);
  DeviceArray<Packet> journal(kPackets);
  DeviceArray<int> damaged(kPackets), alarms(kPackets);
  DeviceArray<int> histogram(kBuckets), excursions(kTrailers);
  DeviceArray<Range> ranges(kTrailers);
  DeviceArray<Grade> grades(kTrailers);

  const int grid = blocks_for(kPackets, kBlock);
  verify_packets<<<grid, kBlock>>>(inbox.get(), checksums.get(), kPackets, damaged.get());
  journal_packets<<<grid, kBlock>>>(inbox.get(), journal.get(), alarms.get(), contract.ceiling,
                                    kPackets);
  cargo_ranges<<<kTrailers, kPacketsPerTrailer>>>(journal.get(), damaged.get(), ranges.get());
  fleet_histogram<<<grid, kBlock>>>(journal.get(), kPackets, histogram.get());
  grade_shipments<<<1, kTrailers>>>(alarms.get(), ranges.get(), contract, excursions.get(),
                                    grades.get());
  CUDA_CHECK(cudaGetLastError());
  return {journal.download(),   damaged.download(),    alarms.download(), ranges.download(),
          histogram.download(), excursions.download(), grades.download()};
}

int longest_run(std::vector<int>::const_iterator first, std::vector<int>::const_iterator last) {
  int longest = 0;
  while (first != last) {
    const auto start = std::find(first, last, 1);
    first = std::find(start, last, 0);
    longest = std::max(longest, static_cast<int>(first - start));
  }
  return longest;
}

Findings assess_on_cpu(const Upload& upload, const Contract& contract) {
  Findings found;
  found.journal = upload.packets;
  found.ranges.assign(kTrailers, Range::empty());
  found.histogram.assign(kBuckets, 0);
  for (int i = 0; i < kPackets; ++i) {
    const Packet& packet = upload.packets[i];
    const bool damaged = checksum(packet) != upload.checksums[i];
    found.damaged.push_back(damaged);
    found.alarms.push_back(cargo_estimate(packet.celsius[kDoorProbe]) > contract.ceiling);
    for (int probe = 0; probe < kProbes; ++probe) {
      ++found.histogram[bucket_of(packet.celsius[probe])];
      if (damaged || probe == kDoorProbe) continue;
      found.ranges[i / kPacketsPerTrailer].include(packet.celsius[probe]);
    }
  }
  for (int trailer = 0; trailer < kTrailers; ++trailer) {
    const auto first = found.alarms.cbegin() + trailer * kPacketsPerTrailer;
    const int minutes = kMinutesPerPacket * longest_run(first, first + kPacketsPerTrailer);
    found.excursions.push_back(minutes);
    found.grades.push_back(contract.grade(found.ranges[trailer], minutes));
  }
  return found;
}

std::string describe(int value) { return std::to_string(value); }

std::string describe(Range range) { return describe(range.low) + " to " + describe(range.high); }

std::string describe(Grade grade) {
  static const std::array<const char*, 3> names = {"accept", "inspect", "reject"};
  return names.at(static_cast<size_t>(grade));
}

std::string describe(const Packet& packet) {
  std::string text;
  for (const signed char celsius : packet.celsius) text += describe(celsius) + " ";
  return text;
}

template <class T>
int differences(const char* what, const std::vector<T>& gpu, const std::vector<T>& cpu) {
  int count = 0;
  for (size_t i = 0; i < cpu.size(); ++i) {
    if (std::memcmp(&gpu[i], &cpu[i], sizeof(T)) == 0) continue;
    if (++count > 3) continue;
    std::printf("%s[%zu]: GPU says %s, CPU says %s\n", what, i, describe(gpu[i]).c_str(),
                describe(cpu[i]).c_str());
  }
  return count;
}

}  // namespace coldchain

int main() {
  using namespace coldchain;
  const Contract produce{8, 9, 30};
  const Upload upload = FleetSimulator(2718).drive();
  const Findings gpu = assess_on_gpu(upload, produce);
  const Findings cpu = assess_on_cpu(upload, produce);

  int wrong = differences("journal", gpu.journal, cpu.journal);
  wrong += differences("damaged", gpu.damaged, cpu.damaged);
  wrong += differences("alarms", gpu.alarms, cpu.alarms);
  wrong += differences("ranges", gpu.ranges, cpu.ranges);
  wrong += differences("histogram", gpu.histogram, cpu.histogram);
  wrong += differences("excursions", gpu.excursions, cpu.excursions);
  wrong += differences("grades", gpu.grades, cpu.grades);
  if (wrong != 0) {
    std::printf("%d values differ\n", wrong);
    return 1;
  }
  const int damaged = std::accumulate(gpu.damaged.begin(), gpu.damaged.end(), 0);
  const auto rejected = std::count(gpu.grades.begin(), gpu.grades.end(), Grade::kReject);
  std::printf("%d packets, %d damaged; %td shipments rejected\n", kPackets, damaged, rejected);
  return 0;
}
