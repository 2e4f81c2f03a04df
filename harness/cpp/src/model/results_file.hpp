// The results file: JSON Lines, written as results arrive.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/types.hpp"
#include "system/files.hpp"

namespace repro {

constexpr int results_format = 1;

struct Results {
  RunStart start;
  std::vector<CellResult> cells;
  std::optional<RunEnd> end;
};

/// With `repro`, only that repro's cells. A later line for a cell replaces an earlier one.
Results read_results(const fs::path& path, const std::string& repro = {});

/// False for a file that writing results would destroy: one that holds anything else.
bool may_hold_results(const fs::path& path);

class ResultsWriter {
 public:
  /// An empty path is no file. Refuses a file that another run is writing, or that is no run's.
  ResultsWriter(const fs::path& path, bool also_to_stdout);

  void write(const RunStart& start) const;
  void write(const CellResult& cell) const;
  void write(const RunEnd& end) const;

 private:
  void write_line(const char* type, Json fields) const;

  std::vector<Descriptor> outputs_;
};

}  // namespace repro
