#include "memory/machine_memory.hpp"

#include <algorithm>

#include "gpu/variables.hpp"

namespace repro {
namespace {

std::string key_of(const CellResult& cell) { return cell.id + '@' + cell.revision; }

bool is_among(const GpuInfo& gpu, const std::vector<GpuInfo>& gpus) {
  return std::ranges::count(gpus, gpu.uuid, &GpuInfo::uuid) != 0;
}

// How many GPUs a job or a container was given, if it was not given the node.
std::optional<std::size_t> allotted_gpus() {
  if (const auto listed = visible_devices()) return listed->size();
  const std::string in_container = environment("NVIDIA_VISIBLE_DEVICES");
  if (in_container.empty() || in_container == "all") return std::nullopt;
  if (in_container == "none" || in_container == "void") return 0;
  return std::ranges::count(in_container, ',') + 1;
}

void learn_cells(Record& record, const std::vector<CellResult>& cells, int gpu) {
  for (const CellResult& cell : cells) {
    const bool unsound = cell.verdict == Verdict::error || cell.verdict == Verdict::flaky;
    if (cell.gpu != gpu || unsound || cell.observation.left_out()) continue;
    const std::string key = key_of(cell);
    const Conduct now = conduct_of(cell);
    const auto held = record.held.find(key);
    if (held != record.held.end() && is_worse(&held->second, now)) {
      record.pending[key] = now;
    } else if (now.ran()) {
      record.held[key] = now;
      record.pending.erase(key);
    }
  }
}

}  // namespace

MachineMemory::MachineMemory(const Machine& machine, bool sought_gpus)
    : machine_(&machine), sought_gpus_(sought_gpus) {
  const Record& node = records_[no_gpu] = load_record(node_file(node_name()));
  for (const GpuInfo& gpu : machine.gpus) records_[gpu.index] = load_record(gpu_file(gpu));
  if (!sought_gpus) return;
  // The GPUs that another job's list hides are neither gone nor replaced.
  if (const auto allotted = allotted_gpus()) {
    if (machine.gpus.size() >= std::min(*allotted, node.gpus.size())) return;
  }
  for (const auto& [then, now] : pair_gpus(node.gpus, machine.gpus)) {
    if (then == nullptr || (now != nullptr && now->uuid == then->uuid)) continue;
    (now == nullptr ? gone_ : replaced_).push_back(*then);
    if (now != nullptr && now->name == then->name && records_[now->index].held.empty()) {
      records_[now->index] = load_record(gpu_file(*then));
    }
  }
}

const Conduct* MachineMemory::recall(const CellResult& cell) const {
  const auto& held = records_.at(cell.gpu).held;
  const auto found = held.find(key_of(cell));
  return found != held.end() ? &found->second : nullptr;
}

std::vector<std::string> MachineMemory::losses() const {
  if (gone_.empty()) return {};
  std::string names;
  for (const GpuInfo& gpu : gone_) names += (names.empty() ? "" : ", ") + gpu.name + ' ' + gpu.uuid;
  return {"a GPU is gone: this machine had " + std::to_string(records_.at(no_gpu).gpus.size()) +
          ", and shows " + std::to_string(machine_->gpus.size()) + "; not seen: " + names};
}

void MachineMemory::learn(const std::vector<CellResult>& cells) const {
  for (const GpuInfo& gpu : machine_->gpus) {
    amend_record(gpu_file(gpu), [&](Record& record) {
      if (record.held.empty()) record.held = records_.at(gpu.index).held;  // Its predecessor's.
      learn_cells(record, cells, gpu.index);
    });
  }
  amend_record(node_file(node_name()), [&](Record& node) {
    learn_cells(node, cells, no_gpu);
    if (sought_gpus_) learn_gpus(node);
  });
}

void MachineMemory::learn_gpus(Record& node) const {
  std::erase_if(node.gpus, [&](const GpuInfo& gpu) { return is_among(gpu, replaced_); });
  for (const GpuInfo& gpu : machine_->gpus) {
    if (!is_among(gpu, node.gpus)) node.gpus.push_back(gpu);
    std::erase(node.gone, gpu.uuid);
  }
  for (const GpuInfo& gpu : gone_) {
    if (std::ranges::count(node.gone, gpu.uuid) == 0) node.gone.push_back(gpu.uuid);
  }
  if (!machine_->gpus.empty()) node.driver = machine_->driver.name();
}

}  // namespace repro
