#include "repro.hpp"

namespace {

using repro::Extent;
using repro::Launch;

constexpr unsigned slots = 1U << 16U;
constexpr int invalid_value = 1;

std::uint64_t volume(const Extent& extent) { return std::uint64_t{extent.x} * extent.y * extent.z; }

std::string name(const Extent& extent) {
  return std::to_string(extent.x) + "x" + std::to_string(extent.y) + "x" + std::to_string(extent.z);
}

std::string name(const Launch& shape) { return name(shape.grid) + " of " + name(shape.block); }

// Of a launch with more threads than slots, the last threads are counted.
void check_every_thread_runs_once(repro::Gpu& gpu, const Launch& shape) {
  const auto threads = volume(shape.grid) * volume(shape.block);
  const auto counted = std::min<std::uint64_t>(threads, slots - 1);
  const auto right_and_wrong = gpu.input<unsigned>({0, 0});
  gpu.launch("visit", shape, threads - counted);
  gpu.launch("tally", {.grid = slots / 256, .block = 256}, static_cast<unsigned>(counted),
             right_and_wrong);
  EXPECT_HOLDS(right_and_wrong, {slots, 0});
}

void check_reported_shapes(repro::Gpu& gpu) {
  for (const Launch& shape : {Launch{60, 32}, Launch{16, 512}, Launch{30, 64}, Launch{30, 128}}) {
    gpu.scope(name(shape));
    EXPECT_STATUS("empty", gpu.try_launch("empty", shape), 0);
    check_every_thread_runs_once(gpu, shape);
    gpu.scope(name(shape) + " after 16x16");
    gpu.launch("empty", {.grid = {4, 4}, .block = {16, 16}});
    check_every_thread_runs_once(gpu, shape);
  }
}

void check_shapes_up_to_limits(repro::Gpu& gpu) {
  const auto limits = gpu.limits();
  std::vector<Launch> shapes{{1, {1, limits.block.y}},
                             {1, {1, 1, limits.block.z}},
                             {{3, 5, 7}, {7, 5, 3}},
                             {{1, limits.grid.y}, 1},
                             {{1, 1, limits.grid.z}, 1}};
  for (unsigned threads = 1; threads <= limits.threads_per_block; threads *= 2) {
    shapes.push_back({31, threads});
  }
  for (const auto& shape : shapes) {
    gpu.scope(name(shape));
    check_every_thread_runs_once(gpu, shape);
  }
}

void check_illegal_shapes(repro::Gpu& gpu) {
  const auto limits = gpu.limits();
  for (const Launch& shape :
       {Launch{0, 32}, Launch{1, 0}, Launch{1, limits.block.x + 1},
        Launch{1, {limits.threads_per_block, 2}}, Launch{1, {1, 1, limits.block.z + 1}},
        Launch{limits.grid.x + 1, 1}, Launch{{1, limits.grid.y + 1}, 1},
        Launch{{1, 1, limits.grid.z + 1}, 1}}) {
    gpu.scope(name(shape));
    EXPECT_STATUS("refusal", gpu.try_launch("visit", shape, std::uint64_t{0}), invalid_value);
    check_every_thread_runs_once(gpu, {2, 32});
  }
}

}  // namespace

REPRO(plain) {
  check_reported_shapes(gpu);
  check_shapes_up_to_limits(gpu);
  check_illegal_shapes(gpu);
}

// It takes over a second on 132 multiprocessors.
REPRO(widest_grid) {
  const auto limits = gpu.limits();
  if (limits.watchdog) gpu.skip("this GPU's watchdog could end so long a kernel");
  if (limits.multiprocessors < 64) gpu.skip("this GPU is too small to run the widest grid in time");
  check_every_thread_runs_once(gpu, {limits.grid.x, 1});
}

REPRO(cuda_gdb) {
  const auto session = gpu.under_debugger("plain", {"tbreak visit", "run", "continue"});
  EXPECT_MATCH("breakpoint", session, "breakpoint 1, visit");
  EXPECT_MATCH("exit", session, "exited normally");
}
