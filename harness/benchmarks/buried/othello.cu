// Prepares an Othello opening book: legal moves, best replies, symmetry and table keys.
#include <array>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <vector>

#define HD __host__ __device__ __forceinline__

namespace {

using u64 = unsigned long long;

struct Position {
  u64 mine, theirs;
};

constexpr auto bookSize = 384;
constexpr auto tableSize = 128;
constexpr auto noMove = 64;
constexpr u64 notFileA = 0xfefefefefefefefe, notFileH = 0x7f7f7f7f7f7f7f7f;
constexpr u64 corners = 0x8100000000000081, cornerDiagonals = 0x0042000000004200;

namespace bits {

template <int Dx, int Dy>
HD auto step(u64 b) -> u64 {
  constexpr auto by = 8 * Dy + Dx;
  constexpr auto keep = Dx > 0 ? notFileA : Dx < 0 ? notFileH : ~u64{};
  if constexpr (by > 0)
    return (b << by) & keep;
  else
    return (b >> -by) & keep;
}

// The unbroken run of `through` that starts next to `from`.
template <int Dx, int Dy>
HD auto run(u64 from, u64 through) -> u64 {
  auto found = step<Dx, Dy>(from) & through;
  for (auto i = 0; i < 5; ++i) found |= step<Dx, Dy>(found) & through;
  return found;
}

template <template <int, int> class Ray, class... Args>
HD auto allRays(Args... args) -> u64 {
  return Ray<1, 0>::of(args...) | Ray<-1, 0>::of(args...) | Ray<0, 1>::of(args...) |
         Ray<0, -1>::of(args...) | Ray<1, 1>::of(args...) | Ray<-1, 1>::of(args...) |
         Ray<1, -1>::of(args...) | Ray<-1, -1>::of(args...);
}

template <int By, u64 Mask>
HD auto exchange(u64 b) -> u64 {
  const auto moved = (b ^ (b >> By)) & Mask;
  return b ^ moved ^ (moved << By);
}

HD auto mirror(u64 b) -> u64 {
  b = exchange<1, 0x5555555555555555>(b);
  b = exchange<2, 0x3333333333333333>(b);
  return exchange<4, 0x0f0f0f0f0f0f0f0f>(b);
}

HD auto transpose(u64 b) -> u64 {
  b = exchange<7, 0x00aa00aa00aa00aa>(b);
  b = exchange<14, 0x0000cccc0000cccc>(b);
  return exchange<28, 0x00000000f0f0f0f0>(b);
}

HD auto count(u64 b) -> int {
#ifdef __CUDA_ARCH__
  return __popcll(b);
#else
  return __builtin_popcountll(b);
#endif
}

}  // namespace bits

template <int Dx, int Dy>
struct Landing {
  static HD auto of(Position p) -> u64 {
    return bits::step<Dx, Dy>(bits::run<Dx, Dy>(p.mine, p.theirs)) & ~(p.mine | p.theirs);
  }
};

template <int Dx, int Dy>
struct Captured {
  static HD auto of(Position p, u64 disc) -> u64 {
    const auto line = bits::run<Dx, Dy>(disc, p.theirs);
    return bits::step<Dx, Dy>(line) & p.mine ? line : 0;
  }
};

HD auto precedes(Position a, Position b) -> bool {
  return a.mine != b.mine ? a.mine < b.mine : a.theirs < b.theirs;
}

HD auto placement(u64 b) -> int {
  return 25 * bits::count(b & corners) - 8 * bits::count(b & cornerDiagonals) + bits::count(b);
}

struct LegalMoves {
  HD auto operator()(Position p) const -> u64 { return bits::allRays<Landing>(p); }
};

// The least of a position's eight images.
struct Canonical {
  HD auto operator()(Position p) const -> Position {
    auto least = p;
    for (auto i = 0; i < 7; ++i) {
      p = i % 2 ? Position{bits::transpose(p.mine), bits::transpose(p.theirs)}
                : Position{bits::mirror(p.mine), bits::mirror(p.theirs)};
      if (precedes(p, least)) least = p;
    }
    return least;
  }
};

// Book files store these keys, so the mixing must never change.
struct BookKey {
  u64 salt;

  static HD auto stir(u64 h) -> u64 {
    h *= 0x9e3779b97f4a7c15;
    h += h >> 29;
    return (h << 21) - (h >> 43);
  }
  HD auto operator()(Position p) const -> u64 { return stir(stir(p.mine ^ salt) ^ p.theirs); }
};

template <class F, class In, class Out>
__global__ void mapKernel(F f, const In* in, Out* out, int n) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) out[i] = f(in[i]);
}

// A block for each position and a thread for each square.
__global__ void bestMoveKernel(const Position* book, const u64* legal, int* best) {
  __shared__ int scores[64];
  const auto p = book[blockIdx.x];
  const auto moves = legal[blockIdx.x];
  const auto disc = u64{1} << threadIdx.x;
  auto score = 0;
  if (moves & disc) {
    const auto flips = bits::allRays<Captured>(p, disc);
    const auto next = Position{p.theirs ^ flips, p.mine | flips | disc};
    score = placement(next.theirs) - placement(next.mine) - 4 * bits::count(LegalMoves{}(next));
  }
  scores[threadIdx.x] = score;
  __syncthreads();
  if (threadIdx.x != 0) return;
  auto choice = noMove;
  for (auto square = 0; square < 64; ++square)
    if ((moves >> square & 1) && (choice == noMove || scores[square] > scores[choice]))
      choice = square;
  best[blockIdx.x] = choice;
}

__global__ void firstSeenKernel(const u64* keys, int* first, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  auto j = 0;
  while (j < i && keys[j] != keys[i]) ++j;
  first[i] = j;
}

__global__ void bucketLoadKernel(const u64* keys, const int* first, int* load, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && first[i] == i) atomicAdd(load + keys[i] % tableSize, 1);
}

void orThrow(cudaError_t e) {
  if (e != cudaSuccess) throw std::runtime_error{cudaGetErrorString(e)};
}

template <class T>
struct OnGpu {
  static_assert(std::is_trivially_copyable_v<T>);
  T* data{};
  int size;

  explicit OnGpu(const std::vector<T>& v) : size{static_cast<int>(v.size())} {
    orThrow(cudaMalloc(&data, size * sizeof(T)));
    orThrow(cudaMemcpy(data, v.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit OnGpu(int n) : OnGpu{std::vector<T>(n)} {}
  template <class F, class In>
  OnGpu(F f, const OnGpu<In>& in) : OnGpu{in.size} {
    mapKernel<<<(size + 63) / 64, 64>>>(f, in.data, data, size);
  }
  OnGpu(const OnGpu&) = delete;
  ~OnGpu() { cudaFree(data); }

  auto toHost() const -> std::vector<T> {
    auto v = std::vector<T>(size);
    orThrow(cudaGetLastError());
    orThrow(cudaMemcpy(v.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost));
    return v;
  }
};

// The rules again, square by square.
namespace slow {

auto bit(int x, int y) -> u64 {
  return x < 0 || x > 7 || y < 0 || y > 7 ? 0 : u64{1} << (8 * y + x);
}

auto flips(Position p, int square) -> u64 {
  if ((p.mine | p.theirs) >> square & 1) return 0;
  auto all = u64{};
  for (auto dy : {-1, 0, 1})
    for (auto dx : {-1, 0, 1}) {
      auto line = u64{};
      auto x = square % 8 + dx, y = square / 8 + dy;
      for (; bit(x, y) & p.theirs; x += dx, y += dy) line |= bit(x, y);
      if (bit(x, y) & p.mine) all |= line;
    }
  return all;
}

auto moves(Position p) -> std::vector<int> {
  auto found = std::vector<int>{};
  for (auto square = 0; square < 64; ++square)
    if (flips(p, square)) found.push_back(square);
  return found;
}

auto play(Position p, int square) -> Position {
  const auto turned = flips(p, square);
  return {p.theirs & ~turned, p.mine | turned | u64{1} << square};
}

auto bestMove(Position p) -> int {
  auto best = noMove, bestScore = std::numeric_limits<int>::min();
  for (auto square : moves(p)) {
    const auto next = play(p, square);
    const auto replies = static_cast<int>(moves(next).size());
    const auto score = placement(next.theirs) - placement(next.mine) - 4 * replies;
    if (score > bestScore) std::tie(best, bestScore) = std::tuple{square, score};
  }
  return best;
}

auto image(u64 b, int symmetry) -> u64 {
  auto out = u64{};
  for (auto square = 0; square < 64; ++square) {
    const auto x = symmetry & 1 ? 7 - square % 8 : square % 8;
    const auto y = symmetry & 2 ? 7 - square / 8 : square / 8;
    if (b >> square & 1) out |= symmetry & 4 ? bit(y, x) : bit(x, y);
  }
  return out;
}

auto canonical(Position p) -> Position {
  auto least = p;
  for (auto symmetry = 1; symmetry < 8; ++symmetry) {
    const auto q = Position{image(p.mine, symmetry), image(p.theirs, symmetry)};
    if (precedes(q, least)) least = q;
  }
  return least;
}

}  // namespace slow

auto randomOpenings() -> std::vector<Position> {
  constexpr auto start = Position{0x0000000810000000, 0x0000001008000000};
  auto book = std::vector<Position>{};
  auto state = std::uint32_t{1883};
  auto p = start;
  while (book.size() < bookSize) {
    const auto options = slow::moves(p);
    if (options.empty() || bits::count(p.mine | p.theirs) == 28) {
      p = start;
      continue;
    }
    state = state * 22695477 + 1;
    p = slow::play(p, options[(state >> 16) % options.size()]);
    book.push_back(p);
  }
  return book;
}

template <class T>
auto matches(const char* name, const OnGpu<T>& gpu, const std::vector<T>& cpu) -> bool {
  const auto got = gpu.toHost();
  auto wrong = 0;
  for (auto i = 0; i < gpu.size; ++i)
    if (got[i] != cpu[i] && ++wrong <= 3)
      std::printf("%s %d: gpu %#llx, cpu %#llx\n", name, i, u64(got[i]), u64(cpu[i]));
  if (wrong) std::printf("%s: %d wrong\n", name, wrong);
  return wrong == 0;
}

auto buildBook() -> bool {
  const auto book = randomOpenings();
  const auto keyOf = BookKey{0x0123456789abcdef};

  const auto dBook = OnGpu<Position>{book};
  const auto dLegal = OnGpu<u64>{LegalMoves{}, dBook};
  const auto dCanonical = OnGpu<Position>{Canonical{}, dBook};
  const auto dKeys = OnGpu<u64>{keyOf, dCanonical};
  const auto dBest = OnGpu<int>{bookSize}, dFirst = OnGpu<int>{bookSize};
  const auto dLoad = OnGpu<int>{tableSize};
  bestMoveKernel<<<bookSize, 64>>>(dBook.data, dLegal.data, dBest.data);
  firstSeenKernel<<<bookSize / 64, 64>>>(dKeys.data, dFirst.data, bookSize);
  bucketLoadKernel<<<bookSize / 64, 64>>>(dKeys.data, dFirst.data, dLoad.data, bookSize);

  auto legal = std::vector<u64>(bookSize), keys = legal;
  auto best = std::vector<int>(bookSize), first = best, load = std::vector<int>(tableSize);
  for (auto i = 0; i < bookSize; ++i) {
    for (auto square : slow::moves(book[i])) legal[i] |= u64{1} << square;
    best[i] = slow::bestMove(book[i]);
    keys[i] = keyOf(slow::canonical(book[i]));
    while (keys[first[i]] != keys[i]) ++first[i];
    if (first[i] == i) ++load[keys[i] % tableSize];
  }

  const auto checks =
      std::array{matches("legal moves", dLegal, legal), matches("best move", dBest, best),
                 matches("key", dKeys, keys), matches("first seen", dFirst, first),
                 matches("bucket", dLoad, load)};
  for (auto passed : checks)
    if (!passed) return false;
  std::printf("%d positions ready\n", bookSize);
  return true;
}

}  // namespace

int main() {
  try {
    return buildBook() ? 0 : 1;
  } catch (const std::runtime_error& e) {
    std::fprintf(stderr, "CUDA: %s\n", e.what());
    return 2;
  }
}
