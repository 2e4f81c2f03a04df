// The long account of a run: every known bug, skipped cell and finding.
#pragma once

#include <map>
#include <ostream>
#include <set>
#include <string>

#include "model/results_file.hpp"

namespace repro {

/// Puts sm_90 before sm_100.
struct OldestFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};
using Architectures = std::set<std::string, OldestFirst>;

/// By repro, the toolkits whose SASS is right and whose PTX the driver gets wrong: the one case in
/// which a driver upgrade changes answers with no rebuild.
using JitFaults = std::map<std::string, std::set<std::string>>;
JitFaults jit_faults(const Results& results);

/// The cell's repro, as a list of repros names it: what was only interpreted says so.
std::string label_of(const CellResult& cell);

/// A cell's verdict; for a failure, got and want, and how to build and rerun it.
void print_cell(std::ostream& out, const RunStart& start, const CellResult& cell);
void print_details(std::ostream& out, const Results& results);

}  // namespace repro
