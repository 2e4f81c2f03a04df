// Gives each cell on each GPU its one verdict, and writes it down at once.
#pragma once

#include <mutex>
#include <vector>

#include "compare/conduct.hpp"
#include "judge/expectation.hpp"
#include "model/results_file.hpp"

namespace repro {

/// One cell on one GPU, or on none.
struct Entry {
  const Cell* cell;
  const GpuInfo* gpu;
  CellResult result;
  bool observed = false;
  Entry* control = nullptr;
  std::vector<Entry*> controlled;
  const Conduct* in_baseline = nullptr;
  const Conduct* remembered = nullptr;
  bool had_got_worse = false;
};

/// Entries with identical inputs, which share one observation.
using Unit = std::vector<Entry*>;

class Ledger {
 public:
  Ledger(const std::vector<Cell>& cells, const Machine& machine, const Expectations& expectations,
         bool strict, const ResultsWriter& writer);

  std::vector<Entry>& entries() { return entries_; }

  /// Safe to call from several threads.
  void record(const Unit& unit, const Observation& observation,
              const std::string& tool_version = {});
  /// Takes the observation of a surprising unit's second run, alone in a fresh process.
  void record_repeat(const Unit& unit, const Observation& again);

 private:
  void settle(Entry& entry);

  const Expectations* expectations_;
  const ResultsWriter* writer_;
  bool strict_;
  std::vector<Entry> entries_;
  std::mutex mutex_;
};

}  // namespace repro
