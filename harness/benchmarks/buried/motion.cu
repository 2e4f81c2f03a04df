// The inter-prediction half of a video encoder: motion search, compensation and rate estimates.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "device_array.cuh"

#define HD __host__ __device__ __forceinline__

namespace {

constexpr int kWidth = 96;
constexpr int kHeight = 64;
constexpr int kBlockSize = 8;
constexpr int kBlocksAcross = kWidth / kBlockSize;
constexpr int kBlocksDown = kHeight / kBlockSize;
constexpr int kBlockCount = kBlocksAcross * kBlocksDown;
constexpr int kReach = 3;
constexpr int kWindow = 2 * kReach + 1;
constexpr int kCandidates = kWindow * kWindow;
constexpr int kBorder = 16;  // Around the decoder's reference frames.

using Pixel = std::uint8_t;

// Two signed 16-bit halves, as in the bitstream: x in the low one, and y in the high one.
using Vector = unsigned;

HD constexpr Vector pack(int x, int y) {
  return (static_cast<unsigned>(x) & 0xffffu) | static_cast<unsigned>(y) << 16;
}
HD int x_of(Vector v) { return static_cast<short>(v); }
HD int y_of(Vector v) { return static_cast<short>(v >> 16); }

HD int clamp_to(int value, int last) { return value < 0 ? 0 : value > last ? last : value; }
HD int magnitude(int value) { return value < 0 ? -value : value; }

struct Plane {
  const Pixel* pixels;

  // The edges repeat without end.
  HD int operator()(int x, int y) const {
    return pixels[clamp_to(y, kHeight - 1) * kWidth + clamp_to(x, kWidth - 1)];
  }
};

struct Block {
  int left;
  int top;

  HD explicit Block(int index)
      : left(index % kBlocksAcross * kBlockSize), top(index / kBlocksAcross * kBlockSize) {}
};

struct AbsoluteError {
  HD static int of(int difference) { return magnitude(difference); }
};

struct SquaredError {
  HD static int of(int difference) { return difference * difference; }
};

template <class Metric>
HD int distortion(Plane current, Plane previous, Block block, Vector v) {
  int total = 0;
  for (int y = block.top; y < block.top + kBlockSize; ++y) {
    for (int x = block.left; x < block.left + kBlockSize; ++x) {
      total += Metric::of(current(x, y) - previous(x + x_of(v), y + y_of(v)));
    }
  }
  return total;
}

HD Vector candidate(int index) { return pack(index % kWindow - kReach, index / kWindow - kReach); }

// The length of a signed exponential Golomb code.
HD int code_length(int value) {
  const unsigned code = 2 * magnitude(value) + (value > 0 ? 0 : 1);
  int length = 1;
  for (int bit = 1; bit < 12; ++bit) length += code >> bit ? 2 : 0;
  return length;
}

HD int vector_bits(Vector v, Vector predicted) {
  return code_length(x_of(v) - x_of(predicted)) + code_length(y_of(v) - y_of(predicted));
}

struct Quantiser {
  int step;
  int dead_zone;

  HD int level(int residual) const {
    const int size = magnitude(residual);
    if (size < dead_zone) return 0;
    const int steps = (size + step / 2) / step;
    return residual < 0 ? -steps : steps;
  }
};

// One thread for each candidate. Of equal scores, the first wins.
template <class Metric>
__global__ void search(Plane current, Plane previous, int lambda, Vector* vectors) {
  __shared__ int scores[kCandidates];
  const Vector mine = candidate(threadIdx.x);
  scores[threadIdx.x] = distortion<Metric>(current, previous, Block(blockIdx.x), mine) +
                        lambda * vector_bits(mine, 0);
  __syncthreads();
  if (threadIdx.x != 0) return;
  int best = 0;
  for (int other = 1; other < kCandidates; ++other) {
    if (scores[other] < scores[best]) best = other;
  }
  vectors[blockIdx.x] = candidate(best);
}

// The first column that each block reads in a bordered reference frame, for the prefetcher.
__global__ void plan_fetches(const Vector* vectors, const int* lefts, int* columns, int count) {
  const int block = blockIdx.x * blockDim.x + threadIdx.x;
  if (block >= count) return;
  const Vector bordered = __vadd2(vectors[block], pack(kBorder, kBorder));
  columns[block] = x_of(bordered) + lefts[block];
}

__global__ void code_residuals(Plane current, Plane previous, const Vector* vectors,
                               Quantiser quantiser, int* levels) {
  const Block block(blockIdx.x);
  const Vector v = vectors[blockIdx.x];
  const int x = block.left + threadIdx.x % kBlockSize;
  const int y = block.top + threadIdx.x / kBlockSize;
  levels[y * kWidth + x] = quantiser.level(current(x, y) - previous(x + x_of(v), y + y_of(v)));
}

// Each row of blocks is a slice, in which a vector is predicted by the one to its left.
__global__ void count_bits(const Vector* vectors, const int* levels, int* slice_bits) {
  const int index = blockIdx.x * kBlocksAcross + threadIdx.x;
  const Block block(index);
  int bits = vector_bits(vectors[index], threadIdx.x == 0 ? 0 : vectors[index - 1]);
  for (int y = 0; y < kBlockSize; ++y) {
    for (int x = 0; x < kBlockSize; ++x) {
      const int level = levels[(block.top + y) * kWidth + block.left + x];
      if (level != 0) bits += code_length(level);
    }
  }
  atomicAdd(&slice_bits[blockIdx.x], bits);
}

struct Settings {
  const char* name;
  int lambda;
  Quantiser quantiser;
};

struct CodedFrame {
  std::vector<Vector> vectors;
  std::vector<int> fetch_columns;
  std::vector<int> levels;
  std::vector<int> slice_bits;
};

struct Clip {
  std::vector<Pixel> previous;
  std::vector<Pixel> current;
};

std::vector<int> block_lefts() {
  std::vector<int> lefts;
  for (int index = 0; index < kBlockCount; ++index) lefts.push_back(Block(index).left);
  return lefts;
}

template <class Metric>
class Encoder {
 public:
  explicit Encoder(const Clip& clip)
      : previous_(clip.previous), current_(clip.current), lefts_(block_lefts()) {}

  CodedFrame encode(const Settings& settings) const {
    const Plane current{current_.get()};
    const Plane previous{previous_.get()};
    DeviceArray<Vector> vectors(kBlockCount);
    DeviceArray<int> columns(kBlockCount);
    DeviceArray<int> levels(kWidth * kHeight);
    DeviceArray<int> bits(kBlocksDown);

    search<Metric><<<kBlockCount, kCandidates>>>(current, previous, settings.lambda, vectors.get());
    plan_fetches<<<blocks_for(kBlockCount, 32), 32>>>(vectors.get(), lefts_.get(), columns.get(),
                                                      kBlockCount);
    code_residuals<<<kBlockCount, kBlockSize * kBlockSize>>>(current, previous, vectors.get(),
                                                             settings.quantiser, levels.get());
    count_bits<<<kBlocksDown, kBlocksAcross>>>(vectors.get(), levels.get(), bits.get());
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    return {vectors.download(), columns.download(), levels.download(), bits.download()};
  }

 private:
  DeviceArray<Pixel> previous_;
  DeviceArray<Pixel> current_;
  DeviceArray<int> lefts_;
};

template <class Metric>
Vector reference_search(Plane current, Plane previous, Block block, int lambda) {
  Vector best = 0;
  int lowest = INT_MAX;
  for (int y = -kReach; y <= kReach; ++y) {
    for (int x = -kReach; x <= kReach; ++x) {
      const Vector v = pack(x, y);
      const int score =
          distortion<Metric>(current, previous, block, v) + lambda * vector_bits(v, 0);
      if (score >= lowest) continue;
      lowest = score;
      best = v;
    }
  }
  return best;
}

template <class Metric>
CodedFrame reference_encode(const Clip& clip, const Settings& settings) {
  const Plane current{clip.current.data()};
  const Plane previous{clip.previous.data()};
  CodedFrame frame;
  frame.levels.resize(kWidth * kHeight);
  frame.slice_bits.resize(kBlocksDown);
  for (int index = 0; index < kBlockCount; ++index) {
    const Block block(index);
    const Vector v = reference_search<Metric>(current, previous, block, settings.lambda);
    int& bits = frame.slice_bits[index / kBlocksAcross];
    bits += vector_bits(v, block.left == 0 ? 0 : frame.vectors.back());
    frame.vectors.push_back(v);
    frame.fetch_columns.push_back(kBorder + block.left + x_of(v));
    for (int y = block.top; y < block.top + kBlockSize; ++y) {
      for (int x = block.left; x < block.left + kBlockSize; ++x) {
        const int residual = current(x, y) - previous(x + x_of(v), y + y_of(v));
        const int level = settings.quantiser.level(residual);
        frame.levels[y * kWidth + x] = level;
        bits += level == 0 ? 0 : code_length(level);
      }
    }
  }
  return frame;
}

Pixel texture(int x, int y) {
  const unsigned u = x + 100;
  const unsigned v = y + 100;
  return static_cast<Pixel>((u * u * 3 + v * v * 5 + u * v) / 7 % 160 + 40);
}

// The camera pans, while a square moves the other way and grows brighter.
Clip test_clip() {
  Clip clip;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const bool square = x >= 36 && x < 68 && y >= 20 && y < 44;
      clip.previous.push_back(texture(x, y));
      clip.current.push_back(square ? texture(x - 3, y + 2) + 12 : texture(x + 2, y - 1));
    }
  }
  return clip;
}

template <class T>
bool matches(const Settings& settings, const char* field, const std::vector<T>& gpu,
             const std::vector<T>& cpu) {
  for (size_t i = 0; i < cpu.size(); ++i) {
    if (gpu[i] == cpu[i]) continue;
    std::printf("%s: %s %zu is %lld, expected %lld\n", settings.name, field, i,
                static_cast<long long>(gpu[i]), static_cast<long long>(cpu[i]));
    return false;
  }
  return true;
}

template <class Metric>
bool conforms(const Clip& clip, const Settings& settings) {
  const CodedFrame gpu = Encoder<Metric>(clip).encode(settings);
  const CodedFrame cpu = reference_encode<Metric>(clip, settings);
  const bool results[] = {
      matches(settings, "vector", gpu.vectors, cpu.vectors),
      matches(settings, "fetch column", gpu.fetch_columns, cpu.fetch_columns),
      matches(settings, "level", gpu.levels, cpu.levels),
      matches(settings, "slice size", gpu.slice_bits, cpu.slice_bits),
  };
  if (std::find(std::begin(results), std::end(results), false) != std::end(results)) return false;

  int total = 0;
  for (const int bits : gpu.slice_bits) total += bits;
  std::printf("%s: %d bytes\n", settings.name, (total + 7) / 8);
  return true;
}

}  // namespace

int main() {
  const Clip clip = test_clip();
  const Settings fast{"fast", 4, {12, 10}};
  const Settings archival{"archival", 30, {4, 2}};

  const bool fast_conforms = conforms<AbsoluteError>(clip, fast);
  const bool archival_conforms = conforms<SquaredError>(clip, archival);
  return fast_conforms && archival_conforms ? 0 : 1;
}
