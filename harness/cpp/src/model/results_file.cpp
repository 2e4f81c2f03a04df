#include "model/results_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>

#include "model/json.hpp"
#include "system/error.hpp"

namespace repro {

Results read_results(const fs::path& path, const std::string& repro) {
  std::istringstream lines(read_file(path));
  Results results;
  std::map<std::pair<std::string, int>, std::size_t> positions;
  int number = 1;
  try {
    std::string line;
    std::getline(lines, line);
    results.start = Json::parse(line);
    if (results.start.format != results_format) throw Error("its format is unknown");
    while (std::getline(lines, line)) {
      ++number;
      const bool blank = line.find_first_not_of(" \t\r") == std::string::npos;
      const bool of_another_repro =
          line.find("\"repro\"") != std::string::npos && line.find(repro) == std::string::npos;
      const bool cut_short = lines.eof() && !Json::accept(line);
      if (blank || of_another_repro || cut_short) continue;
      const Json record = Json::parse(line);
      if (record.at("type") == "end") {
        results.end = record.get<RunEnd>();
      } else if (repro.empty() || record.at("repro") == repro) {
        CellResult cell = record;
        const auto [at, added] = positions.try_emplace({cell.id, cell.gpu}, results.cells.size());
        if (added) results.cells.emplace_back();
        results.cells[at->second] = std::move(cell);
      }
    }
  } catch (const std::exception& error) {
    throw Error(path.string() + ", line " + std::to_string(number) +
                ": not a line of a results file: " + error.what());
  }
  return results;
}

bool may_hold_results(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::file_size(path, absent) == 0) return true;
  std::string line;
  std::getline(std::ifstream(path), line);
  const Json first = Json::parse(line, nullptr, false);
  return first.is_object() && first.contains("format") && first.contains("planned");
}

ResultsWriter::ResultsWriter(const fs::path& path, bool also_to_stdout) {
  if (!path.empty()) {
    const int file = outputs_.emplace_back(Descriptor::create(path)).number();
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error("another run is writing " + path.string());
    }
    if (!may_hold_results(path)) {
      throw Error(path.string() + " exists and is not a results file; name another");
    }
    if (fs::is_regular_file(path)) fs::resize_file(path, 0);
  }
  if (also_to_stdout) outputs_.emplace_back(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "stdout");
}

void ResultsWriter::write(const RunStart& start) const { write_line("run", start); }

void ResultsWriter::write(const CellResult& cell) const {
  if (outputs_.empty()) return;
  Json fields = Json::object();
  for (const Json all = cell; const auto& [key, value] : all.items()) {
    const bool is_default = value == Json("") || value == Json(false);
    if (!is_default) fields[key] = value;
  }
  write_line("cell", std::move(fields));
}

void ResultsWriter::write(const RunEnd& end) const { write_line("end", end); }

void ResultsWriter::write_line(const char* type, Json fields) const {
  fields["type"] = type;
  const std::string line = to_line(fields);
  for (const auto& output : outputs_) output.write(line);
}

}  // namespace repro
