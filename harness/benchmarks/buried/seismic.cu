// Reverse-time migration of one seismic shot. Wavefield snapshots are kept in bfloat16.
#include <cuda_bf16.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "device_array.cuh"

namespace rtm {

using bf16 = __nv_bfloat16;

constexpr int HALO = 4;
constexpr int TILE_X = 32;
constexpr int TILE_Z = 8;
constexpr int LINE = 256;
constexpr int SPONGE = 24;
constexpr int SNAPSHOT_EVERY = 4;
constexpr float PI = 3.14159265f;

// The second derivative, to eighth order.
__constant__ float c_stencil[HALO + 1] = {-205.f / 72, 8.f / 5, -1.f / 5, 8.f / 315, -1.f / 560};

struct Mesh {
  int nx, nz;
  float spacing;  // Metres.
  float dt;       // Seconds.

  __host__ __device__ int points() const { return nx * nz; }
  __host__ __device__ int index(int x, int z) const { return z * nx + x; }
  __host__ __device__ bool inside(int x, int z) const {
    return x >= 0 && x < nx && z >= 0 && z < nz;
  }

  dim3 tiles() const { return dim3(blocks_for(nx, TILE_X), blocks_for(nz, TILE_Z)); }
  int lines() const { return blocks_for(points(), LINE); }
};

struct Station {
  int x, z;
};

struct Ricker {
  float peak_frequency;

  __host__ __device__ float operator()(float time) const {
    const float arg = PI * (peak_frequency * time - 1.0f);
    return (1.0f - 2.0f * arg * arg) * expf(-arg * arg);
  }
};

__device__ inline int linear_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline float damping(const Mesh& mesh, int x, int z) {
  const int margin = min(min(x, mesh.nx - 1 - x), mesh.nz - 1 - z);
  if (margin >= SPONGE) return 1.0f;
  const float depth = 0.015f * (SPONGE - margin);
  return __expf(-depth * depth);
}

__global__ void courant_numbers(Mesh mesh, const float* velocity, float* courant2) {
  const int i = linear_id();
  if (i >= mesh.points()) return;
  const float courant = velocity[i] * mesh.dt / mesh.spacing;
  courant2[i] = courant * courant;
}

// Overwrites the older field with the next one.
__global__ void __launch_bounds__(TILE_X* TILE_Z)
    propagate(Mesh mesh, const float* __restrict__ courant2, const float* __restrict__ now,
              float* older) {
  __shared__ float tile[TILE_Z + 2 * HALO][TILE_X + 2 * HALO];
  const int x0 = blockIdx.x * TILE_X - HALO;
  const int z0 = blockIdx.y * TILE_Z - HALO;
  for (int tz = threadIdx.y; tz < TILE_Z + 2 * HALO; tz += TILE_Z) {
    for (int tx = threadIdx.x; tx < TILE_X + 2 * HALO; tx += TILE_X) {
      tile[tz][tx] = mesh.inside(x0 + tx, z0 + tz) ? now[mesh.index(x0 + tx, z0 + tz)] : 0.0f;
    }
  }
  __syncthreads();

  const int tx = threadIdx.x + HALO;
  const int tz = threadIdx.y + HALO;
  if (!mesh.inside(x0 + tx, z0 + tz)) return;
  float laplacian = 2.0f * c_stencil[0] * tile[tz][tx];
#pragma unroll
  for (int r = 1; r <= HALO; ++r) {
    laplacian +=
        c_stencil[r] * (tile[tz][tx - r] + tile[tz][tx + r] + tile[tz - r][tx] + tile[tz + r][tx]);
  }
  const int i = mesh.index(x0 + tx, z0 + tz);
  const float keep = damping(mesh, x0 + tx, z0 + tz);
  older[i] = keep * (2.0f * tile[tz][tx] - keep * older[i] + courant2[i] * laplacian);
}

__global__ void fire(Mesh mesh, Station source, Ricker wavelet, int step, float* field) {
  field[mesh.index(source.x, source.z)] += wavelet(step * mesh.dt);
}

__global__ void play_back(Mesh mesh, const Station* receivers, int count, const bf16* samples,
                          float* field) {
  const int r = linear_id();
  if (r >= count) return;
  atomicAdd(&field[mesh.index(receivers[r].x, receivers[r].z)], __bfloat162float(samples[r]));
}

// Limits are given as the bits of a bfloat16, so that they can be template arguments.
template <unsigned short Bits>
struct Ceiling {
  __device__ static bf16 apply(bf16 value) { return __hmin(value, __ushort_as_bfloat16(Bits)); }
};

struct Rectify {
  __device__ static bf16 apply(bf16 value) { return __habs(value); }
};

template <class... Steps>
struct Chain {
  __device__ static bf16 apply(bf16 value) {
    ((value = Steps::apply(value)), ...);
    return value;
  }
};

using FullScale = Ceiling<0x4300>;   // 128, where the geophones saturate.
using SpikeLimit = Ceiling<0x4180>;  // 16; more than that is noise from the surface.
using Envelope = Chain<Rectify, FullScale>;

template <class Shape>
__global__ void shape_samples(const bf16* in, bf16* out, int count) {
  const int i = linear_id();
  if (i < count) out[i] = Shape::apply(in[i]);
}

// Automatic gain control: divides each sample by the mean envelope around it.
template <int HalfWindow>
__global__ void balance(const bf16* envelope, int receivers, int steps, bf16* traces) {
  const int i = linear_id();
  if (i >= receivers * steps) return;
  const int step = i / receivers;
  const int first = max(step - HalfWindow, 0);
  const int last = min(step + HalfWindow, steps - 1);
  float sum = 1e-6f;
  for (int s = first; s <= last; ++s) {
    sum += __bfloat162float(envelope[s * receivers + i % receivers]);
  }
  traces[i] = __float2bfloat16(__bfloat162float(traces[i]) * (last - first + 1) / sum);
}

// Silences the wave that goes straight from the source to a receiver.
__global__ void mute_direct_wave(Mesh mesh, Station source, const Station* receivers, int count,
                                 float velocity, bf16* traces) {
  const int r = linear_id();
  if (r >= count) return;
  const float distance =
      mesh.spacing * hypotf(receivers[r].x - source.x, receivers[r].z - source.z);
  if (blockIdx.y * mesh.dt < distance / velocity + 0.1f) {
    traces[blockIdx.y * count + r] = __float2bfloat16(0.0f);
  }
}

__global__ void take_snapshot(const float* field, int points, bf16* snapshot, float* energy) {
  const int i = linear_id();
  if (i >= points) return;
  snapshot[i] = __float2bfloat16(field[i]);
  energy[i] = fmaf(field[i], field[i], energy[i]);
}

__global__ void correlate(const bf16* snapshot, const float* field, int points, float* image) {
  const int i = linear_id();
  if (i < points) image[i] = fmaf(__bfloat162float(snapshot[i]), field[i], image[i]);
}

// Evens out the illumination, and takes out the smooth background.
__global__ void sharpen(Mesh mesh, const float* image, const float* energy, float* out) {
  const int x = blockIdx.x * TILE_X + threadIdx.x;
  const int z = blockIdx.y * TILE_Z + threadIdx.y;
  if (!mesh.inside(x - 1, z - 1) || !mesh.inside(x + 1, z + 1)) return;
  const auto lit = [&](int dx, int dz) {
    const int i = mesh.index(x + dx, z + dz);
    return image[i] / (energy[i] + 1e-9f);
  };
  out[mesh.index(x, z)] = 4.0f * lit(0, 0) - lit(-1, 0) - lit(1, 0) - lit(0, -1) - lit(0, 1);
}

class Wavefield {
 public:
  Wavefield(const Mesh& mesh, const float* courant2)
      : mesh_(mesh), courant2_(courant2), storage_(2 * mesh.points()) {
    levels_ = {storage_.get(), storage_.get() + mesh.points()};
  }

  float* now() const { return levels_[0]; }

  void step() {
    propagate<<<mesh_.tiles(), dim3(TILE_X, TILE_Z)>>>(mesh_, courant2_, levels_[0], levels_[1]);
    std::swap(levels_[0], levels_[1]);
  }

 private:
  Mesh mesh_;
  const float* courant2_;
  DeviceArray<float> storage_;
  std::array<float*, 2> levels_;
};

struct Shot {
  Station source;
  Ricker wavelet;
  std::vector<Station> receivers;
  std::vector<bf16> traces;  // One row for each time step.
  bool on_land;

  int channels() const { return static_cast<int>(receivers.size()); }
  int steps() const { return static_cast<int>(traces.size() / receivers.size()); }
};

class Migration {
 public:
  Migration(const Mesh& mesh, const std::vector<float>& velocity)
      : mesh_(mesh), courant2_(mesh.points()), image_(mesh.points()), energy_(mesh.points()) {
    if (velocity.size() != courant2_.size()) throw std::invalid_argument("wrong size of model");
    const float fastest = *std::max_element(velocity.begin(), velocity.end());
    if (fastest * mesh.dt / mesh.spacing > 0.55f) throw std::domain_error("unstable time step");
    surface_velocity_ = velocity.front();
    const DeviceArray<float> model(velocity);
    courant_numbers<<<mesh.lines(), LINE>>>(mesh, model.get(), courant2_.get());
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  void add(const Shot& shot) {
    const DeviceArray<Station> receivers(shot.receivers);
    const DeviceArray<bf16> traces(shot.traces);
    const size_t frames = blocks_for(shot.steps(), SNAPSHOT_EVERY);
    const DeviceArray<bf16> snapshots(frames * mesh_.points());
    condition(shot, receivers.get(), traces.get());
    run_forward(shot, snapshots.get());
    run_backward(shot, receivers.get(), traces.get(), snapshots.get());
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  std::vector<float> image() const {
    const DeviceArray<float> out(mesh_.points());
    sharpen<<<mesh_.tiles(), dim3(TILE_X, TILE_Z)>>>(mesh_, image_.get(), energy_.get(), out.get());
    return out.download();
  }

 private:
  void condition(const Shot& shot, const Station* receivers, bf16* traces) const {
    const int samples = shot.channels() * shot.steps();
    const int blocks = blocks_for(samples, LINE);
    const dim3 by_step(blocks_for(shot.channels(), LINE), shot.steps());
    mute_direct_wave<<<by_step, LINE>>>(mesh_, shot.source, receivers, shot.channels(),
                                        surface_velocity_, traces);

    const DeviceArray<bf16> envelope(samples);
    if (shot.on_land) {
      shape_samples<Chain<Envelope, SpikeLimit>><<<blocks, LINE>>>(traces, envelope.get(), samples);
    } else {
      shape_samples<Envelope><<<blocks, LINE>>>(traces, envelope.get(), samples);
    }
    balance<32><<<blocks, LINE>>>(envelope.get(), shot.channels(), shot.steps(), traces);
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  size_t frame_offset(int step) const {
    return static_cast<size_t>(step / SNAPSHOT_EVERY) * mesh_.points();
  }

  void run_forward(const Shot& shot, bf16* snapshots) {
    Wavefield field(mesh_, courant2_.get());
    for (int step = 0; step < shot.steps(); ++step) {
      fire<<<1, 1>>>(mesh_, shot.source, shot.wavelet, step, field.now());
      field.step();
      if (step % SNAPSHOT_EVERY != 0) continue;
      take_snapshot<<<mesh_.lines(), LINE>>>(field.now(), mesh_.points(),
                                             snapshots + frame_offset(step), energy_.get());
    }
  }

  void run_backward(const Shot& shot, const Station* receivers, const bf16* traces,
                    const bf16* snapshots) {
    Wavefield field(mesh_, courant2_.get());
    const int channels = shot.channels();
    for (int step = shot.steps() - 1; step >= 0; --step) {
      play_back<<<blocks_for(channels, LINE), LINE>>>(mesh_, receivers, channels,
                                                      traces + step * channels, field.now());
      field.step();
      if (step % SNAPSHOT_EVERY != 0) continue;
      correlate<<<mesh_.lines(), LINE>>>(snapshots + frame_offset(step), field.now(),
                                         mesh_.points(), image_.get());
    }
  }

  Mesh mesh_;
  float surface_velocity_ = 0.0f;
  DeviceArray<float> courant2_;
  DeviceArray<float> image_;
  DeviceArray<float> energy_;
};

// A first guess at the earth: sound gets steadily faster with depth.
std::vector<float> gradient_model(const Mesh& mesh, float surface, float gain_per_metre) {
  std::vector<float> velocity(mesh.points());
  for (int z = 0; z < mesh.nz; ++z) {
    const float speed = surface + gain_per_metre * z * mesh.spacing;
    std::fill_n(velocity.begin() + mesh.index(0, z), mesh.nx, speed);
  }
  return velocity;
}

std::vector<float> migrate_survey(const Mesh& mesh, const std::vector<float>& velocity,
                                  const std::vector<Shot>& shots) {
  Migration migration(mesh, velocity);
  for (const Shot& shot : shots) {
    if (shot.traces.empty() || shot.receivers.empty()) continue;
    if (!mesh.inside(shot.source.x, shot.source.z)) throw std::out_of_range("source off the mesh");
    migration.add(shot);
  }
  return migration.image();
}

}  // namespace rtm
