// The write path of a RAID-6 flash array: whiten, interleave, add parity, and rebuild lost drives.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

using u32 = std::uint32_t;
using u64 = unsigned long long;

static const int DATA_DRIVES = 6;
static const int PAGES_PER_DRIVE = 4;
static const int SIDE = 8;
static const int LINES_PER_PAGE = SIDE * SIDE;
static const int WORDS_PER_PAGE = 4 * LINES_PER_PAGE;
static const int WORDS_PER_DRIVE = PAGES_PER_DRIVE * WORDS_PER_PAGE;
static const int PAGES = DATA_DRIVES * PAGES_PER_DRIVE;
static const int THREADS = 128;

static void must(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", doing, cudaGetErrorString(status));
  std::exit(2);
}

struct CudaFree {
  void operator()(void* memory) const { cudaFree(memory); }
};

class Words {
 public:
  explicit Words(size_t count) : count_(count) {
    u32* raw = nullptr;
    must(cudaMalloc(&raw, bytes()), "allocating");
    memory_.reset(raw);
    must(cudaMemset(raw, 0, bytes()), "clearing");
  }

  static Words from(const std::vector<u32>& host) {
    Words words(host.size());
    must(cudaMemcpy(words.as<u32>(), host.data(), words.bytes(), cudaMemcpyHostToDevice), "upload");
    return words;
  }

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(memory_.get());
  }

  std::vector<u32> read() const {
    std::vector<u32> host(count_);
    must(cudaGetLastError(), "launching");
    must(cudaMemcpy(host.data(), memory_.get(), bytes(), cudaMemcpyDeviceToHost), "download");
    return host;
  }

 private:
  size_t bytes() const { return count_ * sizeof(u32); }

  size_t count_;
  std::unique_ptr<u32, CudaFree> memory_;
};

// Arithmetic in GF(256), on four bytes at once.
namespace gf {

__host__ __device__ inline u32 twice(u32 bytes) {
  const u32 carries = (bytes >> 7) & 0x01010101u;
  return ((bytes & 0x7f7f7f7fu) << 1) ^ (carries * 0x1du);
}

__host__ __device__ inline u32 times(u32 bytes, u32 factor) {
  u32 product = 0;
  for (int bit = 0; bit < 8; ++bit) {
    if (factor >> bit & 1) product ^= bytes;
    bytes = twice(bytes);
  }
  return product;
}

inline u32 power(u32 base, int exponent) {
  u32 result = 1;
  for (int i = 0; i < exponent; ++i) result = times(result, base);
  return result;
}

inline u32 inverse(u32 value) { return power(value, 254); }

}  // namespace gf

// A flash line, as the controller's 64-bit bus and as the GPU move it.
union Line {
  u64 beats[2];
  uint4 words;
};

__host__ __device__ inline u32 mix(u32 value) {
  value = (value ^ (value >> 16)) * 0x7feb352du;
  value = (value ^ (value >> 15)) * 0x846ca68bu;
  return value ^ (value >> 16);
}

// Long runs of equal bits wear the cells, so every word is masked.
struct Whitener {
  u32 seed;

  __host__ __device__ u32 mask(u32 line, u32 word) const { return mix(seed + 4 * line + word); }
};

// Lines that are neighbours in a page go to different word lines.
__host__ __device__ inline int interleaved(int line) { return line % SIDE * SIDE + line / SIDE; }

__global__ void encode_pages(const uint4* plain, uint4* stored, Whitener whitener) {
  __shared__ Line page[LINES_PER_PAGE];
  const u32 line = blockIdx.x * LINES_PER_PAGE + threadIdx.x;
  const u32 masks[4] = {whitener.mask(line, 0), whitener.mask(line, 1), whitener.mask(line, 2),
                        whitener.mask(line, 3)};
  page[threadIdx.x].words = plain[line];
  uint4* mine = &page[threadIdx.x].words;
  mine->x ^= masks[0];
  mine->y ^= masks[1];
  mine->z ^= masks[2];
  mine->w ^= masks[3];
  __syncthreads();
  stored[line] = page[interleaved(threadIdx.x)].words;
}

__global__ void decode_pages(const u32* stored, u32* plain, Whitener whitener) {
  const int line = blockIdx.x * LINES_PER_PAGE + threadIdx.x / 4;
  const int source = blockIdx.x * LINES_PER_PAGE + interleaved(threadIdx.x / 4);
  const int word = threadIdx.x % 4;
  plain[4 * line + word] = stored[4 * source + word] ^ whitener.mask(line, word);
}

struct Syndrome {
  u32 p = 0;
  u32 q = 0;

  // Horner's rule: the drives must come in descending order.
  __host__ __device__ void absorb(u32 word) {
    p ^= word;
    q = gf::twice(q) ^ word;
  }
};

template <int Drives>
__global__ void write_parity(const u32* stored, u32* p, u32* q) {
  const int offset = blockIdx.x * blockDim.x + threadIdx.x;
  Syndrome syndrome;
#pragma unroll
  for (int drive = Drives - 1; drive >= 0; --drive) {
    syndrome.absorb(stored[drive * WORDS_PER_DRIVE + offset]);
  }
  p[offset] = syndrome.p;
  q[offset] = syndrome.q;
}

struct RebuildPlan {
  int first;
  int second;
  u32 p_factor;
  u32 q_factor;

  static RebuildPlan after_losing(int first, int second) {
    const u32 divisor = gf::inverse(gf::power(2, first) ^ gf::power(2, second));
    return {first, second, gf::times(gf::power(2, second), divisor), divisor};
  }
};

template <int Drives>
__global__ void rebuild(u32* stored, const u32* p, const u32* q, RebuildPlan plan) {
  const int offset = blockIdx.x * blockDim.x + threadIdx.x;
  Syndrome left;
  for (int drive = Drives - 1; drive >= 0; --drive) {
    const bool lost = drive == plan.first || drive == plan.second;
    left.absorb(lost ? 0 : stored[drive * WORDS_PER_DRIVE + offset]);
  }
  const u32 dp = left.p ^ p[offset];
  const u32 dq = left.q ^ q[offset];
  const u32 word = gf::times(dp, plan.p_factor) ^ gf::times(dq, plan.q_factor);
  stored[plan.first * WORDS_PER_DRIVE + offset] = word;
  stored[plan.second * WORDS_PER_DRIVE + offset] = word ^ dp;
}

__global__ void count_programmed_cells(const u32* stored, u32* per_page) {
  atomicAdd(&per_page[blockIdx.x],
            static_cast<u32>(__popc(~stored[blockIdx.x * WORDS_PER_PAGE + threadIdx.x])));
}

class Array {
 public:
  explicit Array(Whitener whitener)
      : whitener_(whitener),
        stored_(PAGES * WORDS_PER_PAGE),
        p_(WORDS_PER_DRIVE),
        q_(WORDS_PER_DRIVE) {}

  void write(const std::vector<u32>& data) {
    const Words plain = Words::from(data);
    encode_pages<<<PAGES, LINES_PER_PAGE>>>(plain.as<uint4>(), stored_.as<uint4>(), whitener_);
    write_parity<DATA_DRIVES>
        <<<WORDS_PER_DRIVE / THREADS, THREADS>>>(stored_.as<u32>(), p_.as<u32>(), q_.as<u32>());
    must(cudaDeviceSynchronize(), "writing");
  }

  std::vector<u32> read() const {
    const Words plain(PAGES * WORDS_PER_PAGE);
    decode_pages<<<PAGES, WORDS_PER_PAGE>>>(stored_.as<u32>(), plain.as<u32>(), whitener_);
    return plain.read();
  }

  void replace_drives(int first, int second) {
    for (const int drive : {first, second}) {
      u32* start = stored_.as<u32>() + drive * WORDS_PER_DRIVE;
      must(cudaMemset(start, 0xff, WORDS_PER_DRIVE * sizeof(u32)), "erasing");
    }
    const RebuildPlan plan = RebuildPlan::after_losing(first, second);
    rebuild<DATA_DRIVES><<<WORDS_PER_DRIVE / THREADS, THREADS>>>(stored_.as<u32>(), p_.as<u32>(),
                                                                 q_.as<u32>(), plan);
  }

  std::vector<u32> wear() const {
    const Words counts(PAGES);
    count_programmed_cells<<<PAGES, WORDS_PER_PAGE>>>(stored_.as<u32>(), counts.as<u32>());
    return counts.read();
  }

  const Words& stored() const { return stored_; }
  const Words& p() const { return p_; }
  const Words& q() const { return q_; }

 private:
  Whitener whitener_;
  Words stored_;
  Words p_;
  Words q_;
};

namespace model {

std::vector<u32> encode(const std::vector<u32>& plain, Whitener whitener) {
  std::vector<u32> stored(plain.size());
  for (int line = 0; line < PAGES * LINES_PER_PAGE; ++line) {
    const int within = line % LINES_PER_PAGE;
    const int target = line - within + interleaved(within);
    for (int word = 0; word < 4; ++word) {
      stored[4 * target + word] = plain[4 * line + word] ^ whitener.mask(line, word);
    }
  }
  return stored;
}

std::vector<u32> parity(const std::vector<u32>& stored, const std::function<u32(int)>& weight) {
  std::vector<u32> sum(WORDS_PER_DRIVE);
  for (int drive = 0; drive < DATA_DRIVES; ++drive) {
    const u32 factor = weight(drive);
    for (int offset = 0; offset < WORDS_PER_DRIVE; ++offset) {
      sum[offset] ^= gf::times(stored[drive * WORDS_PER_DRIVE + offset], factor);
    }
  }
  return sum;
}

std::vector<u32> wear(const std::vector<u32>& stored) {
  std::vector<u32> counts(PAGES);
  for (size_t i = 0; i < stored.size(); ++i) {
    counts[i / WORDS_PER_PAGE] += __builtin_popcount(~stored[i]);
  }
  return counts;
}

}  // namespace model

class Checklist {
 public:
  void same(const char* name, const std::vector<u32>& got, const std::vector<u32>& want) {
    const auto where = std::mismatch(got.begin(), got.end(), want.begin());
    if (where.first == got.end()) {
      std::printf("ok    %s\n", name);
      return;
    }
    std::printf("FAIL  %s: word %td is %u, not %u\n", name, where.first - got.begin(), *where.first,
                *where.second);
    failed_ = true;
  }

  int status() const { return failed_ ? 1 : 0; }

 private:
  bool failed_ = false;
};

// Every third page is blank, and the others hold counters or noise.
static std::vector<u32> sample_volume() {
  std::vector<u32> volume(PAGES * WORDS_PER_PAGE);
  for (u32 i = 0; i < volume.size(); ++i) {
    const u32 kind = i / WORDS_PER_PAGE % 3;
    volume[i] = kind == 0 ? i : kind == 1 ? mix(~i) : 0;
  }
  return volume;
}

int main() {
  const Whitener whitener{0x5eed0001u};
  const std::vector<u32> volume = sample_volume();
  const std::vector<u32> image = model::encode(volume, whitener);

  Array array(whitener);
  array.write(volume);

  Checklist check;
  check.same("stored image", array.stored().read(), image);
  check.same("P parity", array.p().read(), model::parity(image, [](int) { return 1u; }));
  check.same("Q parity", array.q().read(),
             model::parity(image, [](int drive) { return gf::power(2, drive); }));
  check.same("wear", array.wear(), model::wear(image));
  check.same("read back", array.read(), volume);

  const std::pair<int, int> failures[] = {{0, 1}, {2, 5}};
  for (const auto& lost : failures) {
    array.replace_drives(lost.first, lost.second);
    check.same("read after a rebuild", array.read(), volume);
  }
  return check.status();
}
