// Probes that need whole kernels: control flow, calls, and threads that work together. Each is
// launched as 2 x 2 x 2 blocks of 8 x 3 x 2 threads, a warp and a half, with 192 bytes of dynamic
// shared memory. Its answer must not depend on the order in which threads run.
using u32 = unsigned;
using u64 = unsigned long long;

extern "C" {
__constant__ u64 cases[384 * 3];
}
__device__ u32 primes[4] = {2, 3, 5, 7};
__device__ u32* second_prime = primes + 1;
__device__ u32 zeroes[4];
__constant__ u32 squares[4] = {0, 1, 4, 9};

#define PROBE(name)                                                                           \
  static __device__ __forceinline__ u64 name##_body(u32, u32, u32, u32, u64*, u64);           \
  extern "C" __global__ void name(u64* out, u64 extra) {                                      \
    const u32 thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);   \
    const u32 index =                                                                         \
        thread + 48 * (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z));       \
    out[index] =                                                                              \
        name##_body(thread, index, cases[3 * index], cases[3 * index + 2], out + 384, extra); \
  }                                                                                           \
  static __device__ __forceinline__ u64 name##_body(u32 thread, u32 index, u32 a, u32 b,      \
                                                    u64* scratch, u64 extra)

static __device__ __forceinline__ u32 warp_of(u32 thread) { return thread < 32 ? ~0U : 0xffffU; }

PROBE(coordinates) {
  const u32 parts[] = {threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z,
                       blockDim.x,  blockDim.y,  blockDim.z,  gridDim.x,  gridDim.y,  gridDim.z};
  u64 all = 0;
  for (const u32 part : parts) all = all * 16 + part;
  return all;
}

PROBE(variables) {
  const u32* pointer = a % 2 ? squares : primes;
  return primes[a % 4] + 10 * *second_prime + 100 * zeroes[b % 4] + 1000 * pointer[b % 4];
}

PROBE(local_array) {
  u32 values[9];
  for (u32 i = 0; i < 9; ++i) values[i] = a * i;
  values[b % 9] = 1;
  return values[a % 9] + values[index % 9];
}

PROBE(padded_copy) {
  struct alignas(8) Padded {
    char small;
    int large;
  };
  Padded values[4];
  for (u32 i = 0; i < 4; ++i) values[i].small = a + i, values[i].large = b * i;
  values[a % 4] = values[b % 4];
  return values[index % 4].small + values[index % 4].large;
}

PROBE(byte_offsets) {
  __shared__ char bytes[48];
  __shared__ short shorts[48];
  __shared__ u64 longs[48];
  __shared__ uint4 quads[48];
  extern __shared__ u32 words[];
  char* const mine = reinterpret_cast<char*>(scratch);
  mine[index] = bytes[thread] = a;
  shorts[thread] = longs[thread] = words[thread] = b;
  quads[thread] = {a, b, index, 4};
  __syncthreads();
  const u32 other = 47 - thread;
  const uint4 quad = quads[other];
  return mine[index ^ 1] + bytes[other] + shorts[other] + longs[other] + words[other] +
         quad.x * quad.y + quad.z * quad.w;
}

PROBE(loops) {
  u32 sum = 0;
#pragma unroll 1
  for (u32 i = 0; i < a % 8; ++i) {
    if ((b >> i) % 4 == 1) continue;
#pragma unroll 1
    for (u32 j = 0; j < 5; ++j) {
      if (sum % 7 == 3) goto done;
      if ((a + j) % 5 == 0) break;
      sum = sum * 3 + j + i;
    }
    sum ^= primes[sum % 4];
  }
  sum += zeroes[a % 4] + 1;
done:
  return sum + __shfl_xor_sync(warp_of(thread), sum, 1);
}

PROBE(unrolled_loop) {
  u32 sum = a;
  for (u32 i = 0; i < (b & 31); ++i) sum = sum * 5 + primes[sum % 4];
  for (u32 i = 0; i < (extra & 15); ++i) sum = sum * 3 + primes[sum % 4];
  if (extra & 8) sum += atomicAdd(zeroes, 0);
  return sum;
}

PROBE(jump_table) {
  u32 result;
  asm("{ targets: .branchtargets first, second, third, fourth; brx.idx %1, targets;"
      "first: add.u32 %0, %2, 1; bra end; second: mul.lo.u32 %0, %2, 3; bra end;"
      "third: not.b32 %0, %2; bra end; fourth: brev.b32 %0, %2; end: }"
      : "=r"(result)
      : "r"(a % 4), "r"(b));
  return result;
}

__device__ __noinline__ u32 fibonacci(u32 n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ u32 doubled(u32* value) { return *value *= 2; }
__device__ __noinline__ u32 stepped(u32* value) {
  return *value % 2 ? primes[*value % 4] : ++*value;
}

PROBE(direct_call) { return (a % 3 ? stepped(&b) : doubled(&a)) + a + b; }
PROBE(recursion) { return fibonacci(a % 6); }
PROBE(indirect_call) { return (a % 3 ? stepped : doubled)(&b) + b; }

PROBE(two_conditions) {
  bool first = false;
  if (index % 3) first = primes[a / (b | 1) % 4] > 3;
  if (first && (b & 1)) return doubled(&a) / (b | 1);
  const u32 width = extra >> 32;
  if ((width & (width - 1)) == 0 || a % 2) return stepped(&b) % (a | 1);
  return first + a / (index + 1);
}

PROBE(early_exit) {
  __shared__ u32 values[48];
  values[thread] = a;
  if (thread >= 20) {
    scratch[index - 384LL] = 1;
    asm volatile("exit;");
  }
  __syncthreads();
  return values[19 - thread] + __ballot_sync(0xfffff, a % 2);
}

PROBE(divergent_shuffles) {
  const u32 odd = __ballot_sync(warp_of(thread), a % 2);
  if (a % 2) return __shfl_sync(odd, b, __ffs(odd) - 1) + __ballot_sync(odd, b % 2);
  const u32 even = warp_of(thread) & ~odd;
  return __shfl_sync(even, b, 31 - __clz(even)) + __any_sync(even, b == 7);
}

PROBE(tiles) {
  const u32 tile = 0xfU << (thread & 28);
  const u32 alike = __match_any_sync(tile, a % 3);
  const u32 leaders = __ballot_sync(tile, (alike & ((1U << thread % 32) - 1)) == 0) & tile;
  return leaders + __shfl_sync(alike, b, __ffs(alike) - 1) + __shfl_down_sync(tile, b, 1, 4);
}

PROBE(fixed_tile) {
  if (thread >= 4) return 0;
  const u32 alike = __match_any_sync(0xf, a % 2);
  return alike + __ballot_sync(0xf, b % 2) + __shfl_sync(0xf, b, 1);
}

PROBE(warp_barrier) {
  __shared__ u32 values[48];
  u32 seen;
  if (thread % 2) {
    values[thread] = primes[a % 4];
    __syncwarp(warp_of(thread));
    seen = values[thread - 1];
  } else {
    values[thread] = b;
    __syncwarp(warp_of(thread));
    seen = 3 * values[thread + 1];
  }
  return seen;
}

PROBE(whole_warp) {
  __shared__ u32 values[32];
  if (thread >= 32) return 0;
  u32 seen = 0;
  if (thread % 2) {
    values[thread] = primes[a % 4];
    __syncwarp();
    seen = values[thread - 1];
  } else {
    values[thread] = b;
    __syncwarp();
    seen = 3 * values[thread + 1];
  }
  return seen + __shfl_down_sync(~0U, seen, 1) + __ballot_sync(~0U, seen % 2);
}

// Each waits for one that is in another branch of its warp, or in another warp.
PROBE(handshake) {
  __shared__ volatile u32 flags[3];
  if (thread < 3) flags[thread] = 0;
  __syncthreads();
  const auto wait_for = [](u32 flag) {
    for (int tries = 0; tries < 100000 && flags[flag] == 0; ++tries) {
    }
    return flags[flag];
  };
  u32 seen = 0;
  if (thread == 0) {
    flags[0] = a | 1;
    seen = wait_for(2);
  } else if (thread == 1) {
    flags[1] = seen = wait_for(0) * 3;
  } else if (thread == 40) {
    flags[2] = seen = wait_for(1) * 5;
  }
  return seen;
}

PROBE(reconvergence) {
  u32 sum = 0;
#pragma unroll 1
  for (u32 i = 0; i < a % 4; ++i) sum += primes[(sum + b) % 4];
  __syncwarp(warp_of(thread));
  return sum + __popc(__activemask());
}

PROBE(contention) {
  __shared__ u32 count;
  __shared__ u64 total;
  __shared__ float halves;
  u64* const mine = scratch + index / 48 * 4;
  if (thread == 0) mine[0] = mine[1] = mine[2] = mine[3] = total = halves = count = 0;
  __syncthreads();
  if (a % 3) atomicAdd(&count, 1);
  atomicAdd(&total, u64{b} << 8);
  atomicAdd(&halves, 0.5F);
  if (b % 2) atomicAdd(reinterpret_cast<int*>(mine), 1);
  atomicAdd(reinterpret_cast<u32*>(mine) + 1, a);
  atomicAdd(mine + 3, 1ULL);
  atomicAdd(reinterpret_cast<double*>(mine + 1), 3.0);
  u64 guess = 0;
  for (int tries = 0; tries < 1000; ++tries) {
    const u64 found = atomicCAS(mine + 2, guess, guess + b);
    if (found == guess) break;
    guess = found;
  }
  __syncthreads();
  const volatile u64* const sums = mine;
  return count + total + u64(halves) + sums[0] + sums[1] + sums[2] + sums[3];
}

PROBE(tickets) {
  __shared__ u32 taken[48];
  u32* const next = reinterpret_cast<u32*>(scratch + index / 48);
  if (thread == 0) *next = 0;
  taken[thread] = 0;
  __syncthreads();
  if (a % 4) taken[atomicAdd(next, 1) % 48] = 1;
  __syncthreads();
  return taken[thread];
}

// Each ends in an error, which is then its answer.
#define FAULT(name) extern "C" __global__ void fault_##name(u64* out, u64 extra)

template <class T>
static __device__ T* bytes_on(void* start, u64 extra) {
  return reinterpret_cast<T*>(static_cast<char*>(start) + (extra >> 63) * sizeof(T) / 2);
}

FAULT(misaligned_load) { out[2] = *bytes_on<u32>(out, extra); }
FAULT(misaligned_store) { *bytes_on<u64>(out, extra) = 1; }
FAULT(misaligned_atomic) { atomicAdd(bytes_on<double>(out, extra), 1.0); }
FAULT(misaligned_shared) {
  extern __shared__ u32 words[];
  *bytes_on<volatile u32>(words, extra) = 1;
}
FAULT(null_load) { *out = *reinterpret_cast<u64*>(~extra >> 63); }
FAULT(null_store) { *reinterpret_cast<u64*>(~extra >> 63) = 1; }
