// Maps short DNA reads to a reference: trim, seed with minimisers, vote, and extend in a band.
#include <algorithm>
#include <compare>
#include <concepts>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "device_array.cuh"

namespace genome {

inline constexpr int kReadLength = 100;
inline constexpr int kSeedLength = 15;
inline constexpr int kSeedWindow = 10;
inline constexpr int kSeedsPerRead = (kReadLength - kSeedLength + 1) / kSeedWindow;
inline constexpr int kBand = 4;
inline constexpr int kThreads = 128;
inline constexpr int kUnmapped = -1;

enum class Base : std::uint8_t { A, C, G, T };

__host__ __device__ constexpr Base complement(Base base) {
  return static_cast<Base>(3 - static_cast<int>(base));
}

inline Base parse_base(char letter) {
  const size_t index = std::string_view("ACGT").find(letter);
  if (index == std::string_view::npos)
    throw std::invalid_argument(std::string("bad base ") + letter);
  return static_cast<Base>(index);
}

template <class S>
concept Sequence = requires(const S& sequence, int i) {
  { sequence[i] } -> std::same_as<Base>;
  { sequence.size() } -> std::convertible_to<int>;
};

// Sixteen bases to a word.
struct PackedView {
  const std::uint32_t* words;
  int length;

  __host__ __device__ Base operator[](int i) const {
    return static_cast<Base>(words[i / 16] >> (i % 16 * 2) & 3);
  }
  __host__ __device__ int size() const { return length; }
};

struct Read {
  Base bases[kReadLength];
  std::uint8_t quality[kReadLength];
  int length;

  __host__ __device__ Base operator[](int i) const { return bases[i]; }
  __host__ __device__ int size() const { return length; }
};

template <Sequence S>
struct OtherStrand {
  const S& forward;

  __host__ __device__ Base operator[](int i) const { return complement(forward[size() - 1 - i]); }
  __host__ __device__ int size() const { return forward.size(); }
};

template <int K>
class Kmer {
  static_assert(K <= 16, "a k-mer must fit in a word");

 public:
  template <Sequence S>
  __host__ __device__ static Kmer at(const S& sequence, int start) {
    Kmer kmer;
    for (int i = 0; i < K; ++i) {
      kmer.bits_ = kmer.bits_ << 2 | static_cast<std::uint32_t>(sequence[start + i]);
    }
    return kmer;
  }

  // Scrambled, so that runs of A are not always the minimum.
  __host__ __device__ std::uint32_t rank() const {
    const std::uint32_t folded = (bits_ ^ bits_ >> 15) * 0x2c1b3c6du;
    return folded ^ folded >> 12;
  }

 private:
  std::uint32_t bits_ = 0;
};

struct Seed {
  std::uint32_t rank;
  int position;
};

template <Sequence S>
__host__ __device__ Seed minimiser(const S& sequence, int start) {
  Seed best{~0u, kUnmapped};
  for (int i = start; i < start + kSeedWindow && i + kSeedLength <= sequence.size(); ++i) {
    const std::uint32_t rank = Kmer<kSeedLength>::at(sequence, i).rank();
    if (rank < best.rank) best = {rank, i};
  }
  return best;
}

struct IndexView {
  const Seed* seeds;
  int count;

  __device__ int find(std::uint32_t rank) const {
    int low = 0;
    for (int high = count; low < high;) {
      const int middle = low + (high - low) / 2;
      if (seeds[middle].rank < rank) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low < count && seeds[low].rank == rank ? seeds[low].position : kUnmapped;
  }
};

struct Scoring {
  int match = 2;
  int mismatch = -4;
  int gap = -6;
  int least_quality = 20;
};

struct Alignment {
  int read;
  int position;
  int score;
  bool reversed;
};

__global__ void trim_tails(Read* reads, int count, int least_quality) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  Read& read = reads[id];
  int deficit = 0;
  int worst = 0;
  for (int i = read.length - 1; i >= 0 && deficit >= 0; --i) {
    deficit += least_quality - read.quality[i];
    if (deficit > worst) {
      worst = deficit;
      read.length = i;
    }
  }
}

__global__ void sketch_reference(PackedView reference, Seed* seeds, int windows) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < windows) seeds[id] = minimiser(reference, id);
}

// Each seed votes for the place where the read would start.
template <Sequence S>
__device__ int2 vote(const S& read, IndexView index) {
  int starts[kSeedsPerRead];
  for (int i = 0; i < kSeedsPerRead; ++i) {
    const Seed seed = minimiser(read, i * kSeedWindow);
    const int hit = seed.position == kUnmapped ? kUnmapped : index.find(seed.rank);
    starts[i] = hit < seed.position || hit == kUnmapped ? kUnmapped : hit - seed.position;
  }
  int2 winner = make_int2(kUnmapped, 0);
  for (const int start : starts) {
    if (start == kUnmapped) continue;
    int votes = 0;
    for (const int other : starts) votes += other != kUnmapped && abs(other - start) <= kBand;
    if (votes > winner.y) winner = make_int2(start, votes);
  }
  return winner;
}

__global__ void place_reads(const Read* reads, int count, IndexView index, Alignment* out) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  const int2 forward = vote(reads[id], index);
  const int2 backward = vote(OtherStrand<Read>{reads[id]}, index);
  const bool reversed = backward.y > forward.y;
  out[id] = {id, reversed ? backward.x : forward.x, 0, reversed};
}

template <Sequence S>
__device__ int banded_score(const S& read, PackedView reference, int start, Scoring scoring) {
  constexpr int kDiagonals = 2 * kBand + 1;
  int row[kDiagonals + 1] = {};
  int best = 0;
  for (int i = 0; i < read.size(); ++i) {
    int left = 0;
    for (int d = 0; d < kDiagonals; ++d) {
      const int j = start + i + d - kBand;
      const bool same = j >= 0 && j < reference.size() && reference[j] == read[i];
      const int along = row[d] + (same ? scoring.match : scoring.mismatch);
      left = row[d] = max(0, max(along, max(left, row[d + 1]) + scoring.gap));
      best = max(best, left);
    }
  }
  return best;
}

__global__ void extend(const Read* reads, int count, PackedView reference, Scoring scoring,
                       Alignment* alignments) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count || alignments[id].position == kUnmapped) return;
  Alignment& mine = alignments[id];
  mine.score = mine.reversed
                   ? banded_score(OtherStrand<Read>{reads[id]}, reference, mine.position, scoring)
                   : banded_score(reads[id], reference, mine.position, scoring);
}

__global__ void pile_up(const Read* reads, const Alignment* alignments, int length, int* depth) {
  const Alignment alignment = alignments[blockIdx.x];
  const int offset = threadIdx.x;
  if (alignment.position == kUnmapped || offset >= reads[alignment.read].size()) return;
  if (alignment.position + offset < length) atomicAdd(&depth[alignment.position + offset], 1);
}

std::vector<std::uint32_t> pack(std::string_view letters) {
  std::vector<std::uint32_t> words((letters.size() + 15) / 16);
  for (size_t i = 0; i < letters.size(); ++i) {
    words[i / 16] |= static_cast<std::uint32_t>(parse_base(letters[i])) << (i % 16 * 2);
  }
  return words;
}

Read parse_fastq(std::string_view letters, std::string_view qualities) {
  if (letters.size() != qualities.size()) throw std::invalid_argument("truncated record");
  Read read{};
  read.length = static_cast<int>(std::min<size_t>(letters.size(), kReadLength));
  for (int i = 0; i < read.length; ++i) {
    read.bases[i] = parse_base(letters[i]);
    read.quality[i] = static_cast<std::uint8_t>(qualities[i] - '!');
  }
  return read;
}

// Sorts by position, and keeps the best of the reads that are copies of one fragment.
void drop_duplicates(std::vector<Alignment>& alignments) {
  std::erase_if(alignments, [](const Alignment& a) { return a.position == kUnmapped; });
  std::sort(alignments.begin(), alignments.end(), [](const Alignment& a, const Alignment& b) {
    if (a.position != b.position) return a.position <=> b.position < 0;
    if (a.reversed != b.reversed) return b.reversed;
    return a.score > b.score;
  });
  const auto same_fragment = [](const Alignment& a, const Alignment& b) {
    return a.position == b.position && a.reversed == b.reversed;
  };
  alignments.erase(std::unique(alignments.begin(), alignments.end(), same_fragment),
                   alignments.end());
}

struct Mapping {
  std::vector<Alignment> alignments;
  std::vector<int> depth;

  double breadth(int least_depth) const {
    const auto covered =
        std::count_if(depth.begin(), depth.end(), [=](int d) { return d >= least_depth; });
    return static_cast<double>(covered) / static_cast<double>(depth.size());
  }
};

class Mapper {
 public:
  explicit Mapper(std::string_view reference)
      : length_(static_cast<int>(reference.size())), words_(pack(reference)), seeds_(sketch()) {}

  Mapping map(std::span<const Read> batch, const Scoring& scoring = {}) const {
    const int count = static_cast<int>(batch.size());
    const int blocks = blocks_for(count, kThreads);
    DeviceArray<Read> reads(std::vector<Read>(batch.begin(), batch.end()));
    DeviceArray<Alignment> placed(batch.size());
    const IndexView index{seeds_.get(), static_cast<int>(seeds_.size())};

    trim_tails<<<blocks, kThreads>>>(reads.get(), count, scoring.least_quality);
    place_reads<<<blocks, kThreads>>>(reads.get(), count, index, placed.get());
    extend<<<blocks, kThreads>>>(reads.get(), count, view(), scoring, placed.get());
    std::vector<Alignment> alignments = placed.download();
    drop_duplicates(alignments);

    DeviceArray<int> depth(length_);
    if (!alignments.empty()) {
      const DeviceArray<Alignment> kept(alignments);
      pile_up<<<kept.size(), kThreads>>>(reads.get(), kept.get(), length_, depth.get());
      CUDA_CHECK(cudaDeviceSynchronize());
    }
    return {std::move(alignments), depth.download()};
  }

 private:
  PackedView view() const { return {words_.get(), length_}; }

  std::vector<Seed> sketch() const {
    const int windows = length_ - kSeedLength + 1;
    if (windows < 1) throw std::invalid_argument("the reference is shorter than a seed");
    DeviceArray<Seed> all(windows);
    sketch_reference<<<blocks_for(windows, kThreads), kThreads>>>(view(), all.get(), windows);
    std::vector<Seed> seeds = all.download();
    const auto repeated = [](Seed a, Seed b) { return a.position == b.position; };
    seeds.erase(std::unique(seeds.begin(), seeds.end(), repeated), seeds.end());
    std::stable_sort(seeds.begin(), seeds.end(), [](Seed a, Seed b) { return a.rank < b.rank; });
    return seeds;
  }

  int length_;
  DeviceArray<std::uint32_t> words_;
  DeviceArray<Seed> seeds_;
};

void write_table(std::FILE* file, std::string_view reference, std::span<const Read> reads) {
  const Mapping mapping = Mapper(reference).map(reads);
  for (const auto& [read, position, score, reversed] : mapping.alignments) {
    std::fprintf(file, "%d\t%c\t%d\t%d\n", read, reversed ? '-' : '+', position + 1, score);
  }
  std::fprintf(file, "# %.1f%% covered at least tenfold\n", 100 * mapping.breadth(10));
}

}  // namespace genome
