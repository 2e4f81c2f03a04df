#include "run/schedule.hpp"

#include <algorithm>
#include <tuple>

namespace repro {
namespace {

// In units of a SASS cell. The smallest batch is about a quarter of a second: twice its context.
constexpr std::size_t smallest_batch = 1500;
constexpr std::size_t batches_side_by_side = 16;

std::size_t cost_of(const Unit& unit) { return unit.front()->cell->route == "jit" ? 40 : 1; }

std::string version_text(const Version& version) {
  return std::to_string(version.at(0)) + '.' + std::to_string(version.size() > 1 ? version[1] : 0);
}

std::optional<Observation> obstacle_on_gpu(const Cell& cell, const GpuInfo& gpu,
                                           const DriverInfo& driver, bool no_faults) {
  if (gpu.capability < cell.runs_on[0] || gpu.capability > cell.runs_on[1]) {
    return Observation::skipped("built only: this GPU cannot execute code for that architecture");
  }
  const Version version = parse_version(driver.cuda);
  if (version < cell.drivers.start) {
    return Observation::skipped(
        "built only: needs a driver for CUDA " + version_text(cell.drivers.start) + " or later",
        Cause::old_driver);
  }
  if (!cell.drivers.contains(version))
    return Observation::skipped("built only: needs an older driver");
  if (cell.image.empty()) {
    return Observation::skipped("built only: the pack was not made for " + gpu.target +
                                " (see --arch)");
  }
  if (cell.peer && gpu.peer == no_gpu)
    return Observation::skipped("built only: needs a second GPU that processes can share");
  if (cell.faults && gpu.mps) {
    return Observation::skipped("it may fault, and under MPS that would end other clients' work",
                                Cause::faulting);
  }
  if (cell.faults && no_faults)
    return Observation::skipped("it may fault the GPU, and faults are left out", Cause::faulting);
  return std::nullopt;
}

}  // namespace

std::optional<Observation> foregone(const Entry& entry, const Machine& machine, bool no_faults) {
  const Cell& cell = *entry.cell;
  const BuildOutcome& build = cell.build;
  if (build.status == "skipped") return Observation::skipped(build.summary);
  if (build.status == "failed") {
    const Failure failure{"build/" + build.stage, build.summary, "it builds", build.output};
    return Observation{Outcome::fail, "", 1, {failure}};
  }
  if (build.status != "ok") return Observation::error("not built: " + build.summary);
  if (cell.kind == Kind::compile && cell.image.empty())
    return Observation{Outcome::pass, "", 1, {}};
  if (!cell.needs_gpu()) return std::nullopt;
  if (entry.gpu != nullptr) return obstacle_on_gpu(cell, *entry.gpu, machine.driver, no_faults);
  return machine.hardware ? Observation::error("the driver does not work")
                          : Observation::skipped("built only: this machine has no NVIDIA GPU");
}

std::vector<Batch> schedule(const std::vector<Entry*>& entries) {
  // Runtimes of one major version share a soname, so a process can hold only one.
  const auto process_of = [](const Entry& entry) {
    const Cell& cell = *entry.cell;
    return std::tuple(entry.result.gpu, cell.runtime, cell.forces_jit(), cell.tool, cell.env,
                      cell.libraries, cell.peer, cell.faults ? cell.repro : "");
  };
  const auto inputs_of = [&](const Entry& entry) {
    const Cell& cell = *entry.cell;
    return std::tuple(process_of(entry), cell.repro, cell.shape, cell.image, cell.jit_level,
                      cell.jit_debug);
  };

  std::vector<Unit> units;
  std::map<decltype(inputs_of(*entries[0])), std::size_t> unit_of;
  Batch programs;  // One may be needless after another, so they keep their order.
  for (Entry* entry : entries) {
    if (entry->cell->is_program()) {
      programs.push_back({entry});
      continue;
    }
    const auto [at, added] = unit_of.try_emplace(inputs_of(*entry), units.size());
    if (added) units.emplace_back();
    units[at->second].push_back(entry);
  }

  std::size_t total_cost = 0;
  for (const Unit& unit : units) total_cost += cost_of(unit);
  const std::size_t batch_cost = std::max(smallest_batch, total_cost / batches_side_by_side);
  std::vector<Batch> batches;
  struct Filling {
    std::size_t batch = 0;
    std::size_t room = 0;
  };
  std::map<decltype(process_of(*entries[0])), Filling> filling;
  for (Unit& unit : units) {
    const Cell& cell = *unit.front()->cell;
    const bool alone = cell.isolated || !cell.tool.empty();
    const std::size_t cost = cost_of(unit);
    Filling own;
    Filling& open = alone ? own : filling[process_of(*unit.front())];
    if (open.room < cost) {
      open = {batches.size(), batch_cost};
      batches.emplace_back();
    }
    open.room -= cost;
    batches[open.batch].push_back(std::move(unit));
  }
  if (!programs.empty()) batches.push_back(std::move(programs));
  // Tools are slowest, so they start first.
  std::ranges::stable_partition(
      batches, [](const Batch& batch) { return !batch[0][0]->cell->tool.empty(); });
  return batches;
}

}  // namespace repro
