#include "memory/accept.hpp"

#include <algorithm>
#include <set>

#include "gpu/probe.hpp"
#include "memory/store.hpp"
#include "system/error.hpp"
#include "system/words.hpp"

namespace repro {
namespace {

struct Accepted {
  std::size_t cells = 0;
  std::size_t lost_gpus = 0;
  std::set<std::string> repros, still_findings;
};

void accept_file(const fs::path& file, Accepted& accepted) {
  const Record before = load_record(file);
  if (before.pending.empty() && before.gone.empty()) return;
  amend_record(file, [&](Record& record) {
    for (const auto& [key, conduct] : std::exchange(record.pending, {})) {
      const std::string repro = key.substr(0, key.find_first_of(":/"));
      ++accepted.cells;
      accepted.repros.insert(repro);
      if (conduct.ran() && conduct.verdict != Verdict::known) accepted.still_findings.insert(repro);
      if (conduct.ran()) {
        record.held[key] = conduct;
      } else {
        record.held[key].may_be_skipped = true;
      }
    }
    for (const std::string& uuid : std::exchange(record.gone, {})) {
      accepted.lost_gpus +=
          std::erase_if(record.gpus, [&](const GpuInfo& gpu) { return gpu.uuid == uuid; });
    }
  });
}

// A scheduler knows a node by its short name.
fs::path file_of(const std::string& node) {
  if (fs::exists(node_file(node))) return node_file(node);
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(node_file(node).parent_path(), absent)) {
    const fs::path& file = entry.path();
    if (file.extension() == ".json" && file.stem().string().starts_with(node + '.')) return file;
  }
  throw Error(state_folder().string() + " has no memory of a node named " + node);
}

void accept_node(std::ostream& out, const fs::path& file) {
  Accepted accepted;
  std::set<std::string> gpus = load_record(file).tested;
  if (!fs::exists(file)) {  // A container has a new name each time, and the same GPUs.
    for (const GpuInfo& gpu : probe_machine().gpus) gpus.insert(gpu.uuid);
  }
  for (const std::string& uuid : gpus) accept_file(gpu_file(uuid), accepted);
  accept_file(file, accepted);
  const std::string node = file.stem().string() + ": ";
  if (accepted.cells + accepted.lost_gpus == 0) {
    out << node << "nothing has got worse, by the memory in " << state_folder().string() << ".\n";
  }
  if (accepted.lost_gpus != 0) {
    out << node << "accepted the loss of " << counted(accepted.lost_gpus, "GPU") << ".\n";
  }
  if (accepted.cells != 0) {
    out << node << "accepted " << counted(accepted.cells, "cell") << " of "
        << some_of(accepted.repros, 10) << ".\n";
  }
  if (!accepted.still_findings.empty()) {
    out << "  These fail as no expectation says, and stay findings until `cuda-repros expect` "
           "records them: "
        << some_of(accepted.still_findings, 10) << ".\n";
  }
}

}  // namespace

void accept_changes(std::ostream& out, const std::vector<std::string>& nodes) {
  std::vector<fs::path> files;
  std::ranges::transform(nodes, std::back_inserter(files), file_of);
  if (files.empty()) files.push_back(node_file(node_name()));
  for (const fs::path& file : files) accept_node(out, file);
}

}  // namespace repro
