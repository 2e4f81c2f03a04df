#include "memory/machine_memory.hpp"

#include <algorithm>

#include "gpu/probe.hpp"
#include "gpu/variables.hpp"
#include "system/error.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

std::string key_of(const CellResult& cell) { return cell.id + '@' + cell.revision; }

// The GPUs that a job or a container was given, if it was not given the node.
std::optional<std::vector<std::string>> allotted_gpus() {
  if (auto listed = visible_devices()) return listed;
  const std::string in_container = environment("NVIDIA_VISIBLE_DEVICES");
  if (in_container.empty() || in_container == "all") return std::nullopt;
  return split_at_commas(in_container);
}

// How many of them this node used to have. CUDA reads no further than a name that it lacks.
std::size_t count_known(const std::vector<std::string>& names, const std::vector<GpuInfo>& gpus) {
  std::set<std::size_t> known;
  for (const std::string& name : names) {
    std::size_t at = 0;
    while (at < gpus.size() && name != std::to_string(at) &&
           !(name.starts_with("GPU-") && gpus[at].uuid.starts_with(name)))
      ++at;
    if (at == gpus.size() || !known.insert(at).second) break;
  }
  return known.size();
}

bool learn_cells(Record& record, const std::vector<CellResult>& cells, int gpu) {
  bool any_worse = false;
  for (const CellResult& cell : cells) {
    const bool unsound = cell.verdict == Verdict::error || cell.verdict == Verdict::flaky;
    if (cell.gpu != gpu || unsound || cell.observation.left_out() || cell.refused()) continue;
    const std::string key = key_of(cell);
    const Conduct now = conduct_of(cell);
    const auto held = record.held.find(key);
    if (held != record.held.end() && is_worse(&held->second, now)) {
      record.pending[key] = now;
      any_worse = true;
    } else if (now.ran()) {
      record.held[key] = now;
      record.pending.erase(key);
    }
  }
  return any_worse;
}

}  // namespace

MachineMemory::MachineMemory(const Machine& machine, bool sought_gpus)
    : machine_(&machine), sought_gpus_(sought_gpus) {
  const Record& node = records_[no_gpu] = load_record(node_file(node_name()));
  for (const GpuInfo& gpu : machine.gpus) records_[gpu.index] = load_record(gpu_file(gpu.uuid));
  if (!sought_gpus) return;
  const auto allotted = allotted_gpus();
  const std::size_t seen = machine.gpus.size();
  const bool as_many_as_on_bus = seen != 0 && seen == nvidia_pci_devices(pci_class_gpu).size();
  sees_whole_node_ = !allotted || as_many_as_on_bus;
  // The GPUs that another job's list hides are neither gone nor replaced.
  if (!sees_whole_node_ && seen >= count_known(*allotted, node.gpus)) return;
  for (const auto& [then, now] : pair_gpus(node.gpus, machine.gpus)) {
    if (then == nullptr) continue;
    if (now == nullptr) {
      gone_.push_back(*then);
    } else if (now->name == then->name && records_[now->index].held.empty()) {
      records_[now->index] = load_record(gpu_file(then->uuid));
    }
  }
}

bool MachineMemory::has_got_worse(const CellResult& cell) const {
  return records_.at(cell.gpu).pending.contains(key_of(cell));
}

const Conduct* MachineMemory::recall(const CellResult& cell) const {
  const auto& held = records_.at(cell.gpu).held;
  const auto found = held.find(key_of(cell));
  return found != held.end() ? &found->second : nullptr;
}

std::vector<std::string> MachineMemory::losses() const {
  if (gone_.empty()) return {};
  std::vector<std::string> names;
  names.reserve(gone_.size());
  for (const GpuInfo& gpu : gone_) names.push_back(gpu.name + ' ' + gpu.uuid);
  return {"a GPU is gone: this machine had " + std::to_string(records_.at(no_gpu).gpus.size()) +
          ", and shows " + std::to_string(machine_->gpus.size()) +
          "; not seen: " + some_of(names, names.size())};
}

bool MachineMemory::learn(const std::vector<CellResult>& cells) const {
  bool any_worse = !gone_.empty();
  for (const GpuInfo& gpu : machine_->gpus) {
    amend_record(gpu_file(gpu.uuid), [&](Record& record) {
      if (record.held.empty()) record.held = records_.at(gpu.index).held;  // Its predecessor's.
      any_worse |= learn_cells(record, cells, gpu.index);
    });
  }
  amend_record(node_file(node_name()), [&](Record& node) {
    any_worse |= learn_cells(node, cells, no_gpu);
    if (sought_gpus_) learn_gpus(node);
  });
  return any_worse;
}

void MachineMemory::learn_gpus(Record& node) const {
  const auto& seen = machine_->gpus;
  if (sees_whole_node_ || seen.size() > node.gpus.size()) {
    node.gpus = seen;
    node.gpus.insert(node.gpus.end(), gone_.begin(), gone_.end());
    node.gone.clear();
  }
  for (const GpuInfo& gpu : gone_) node.gone.insert(gpu.uuid);
  for (const GpuInfo& gpu : seen) {
    node.tested.insert(gpu.uuid);
    node.gone.erase(gpu.uuid);
  }
  if (seen.empty()) return;
  const DriverInfo& driver = machine_->driver;
  node.driver = driver.name();
  if (node.oldest_cuda.empty() || parse_version(driver.cuda) < parse_version(node.oldest_cuda)) {
    node.oldest_cuda = driver.cuda;
  }
}

std::string oldest_remembered_driver() {
  try {
    return load_record(node_file(node_name())).oldest_cuda;
  } catch (const Error&) {
    return {};  // A build can do without, and the run will name the damage.
  }
}

}  // namespace repro
