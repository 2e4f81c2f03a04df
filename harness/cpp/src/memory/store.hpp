// The files in which a machine remembers, under XDG_STATE_HOME; docs/formats.md describes them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "compare/conduct.hpp"
#include "system/files.hpp"

namespace repro {

/// Of one GPU, or of one node and its cells that need no GPU.
struct Record {
  std::map<std::string, Conduct> held;     // What each cell is held to, by id and revision.
  std::map<std::string, Conduct> pending;  // What those that got worse did last, for `accept`.
  std::string driver;                      // The last one's release.
  std::string oldest_cuda;                 // Of all its drivers.
  std::vector<GpuInfo> gpus;               // Those that the node has had at one time.
  std::set<std::string> tested;            // The UUIDs of all that it has run cells on.
  std::set<std::string> gone;              // And of those that it has lost, for `accept`.
};

std::string node_name();
fs::path state_folder();
fs::path node_file(const std::string& node);
fs::path gpu_file(const std::string& uuid);

/// Empty if there is no such file. A damaged one is an Error: forgetting could turn red to green.
Record load_record(const fs::path& file);

/// Reads, edits and replaces the file under a lock, since runs on one node may overlap.
void amend_record(const fs::path& file, const std::function<void(Record&)>& edit);

/// Readers see the old content or the new, whatever interrupts the writer.
void replace_file(const fs::path& file, const std::string& content);

}  // namespace repro
