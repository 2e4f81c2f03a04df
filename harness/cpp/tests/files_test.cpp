// Results files, and the checksum of a pack's files.
#include <gtest/gtest.h>

#include <fstream>

#include "model/checksum.hpp"
#include "model/results_file.hpp"
#include "system/error.hpp"

namespace repro {
namespace {

TEST(Checksum, IsZlibs) {
  EXPECT_EQ(checksum_of(""), 0U);
  EXPECT_EQ(checksum_of("123456789"), 0xCBF43926U);
  std::string every_byte;
  for (int byte = 0; byte < 259; ++byte) every_byte += static_cast<char>(byte);
  EXPECT_EQ(checksum_of(every_byte), 0xB9BF7C97U);
}

class ResultsFile : public testing::Test {
 protected:
  ResultsFile() {
    RunStart start;
    start.format = results_format;
    writer.write(start);
  }

  void write(const std::string& repro, int gpu, Verdict verdict, const std::string& got = "") {
    CellResult cell;
    cell.id = repro + "/sass";
    cell.repro = repro;
    cell.gpu = gpu;
    cell.verdict = verdict;
    cell.observation.failures = {{"out", got, "", ""}};
    writer.write(cell);
  }

  void append(const char* text) const { std::ofstream(path, std::ios::app) << text; }

  ScratchFolder folder;
  fs::path path = folder.path() / "results.jsonl";
  ResultsWriter writer{path, false};
};

TEST_F(ResultsFile, ALaterLineReplacesThatOfTheSameCellAndGpu) {
  write("a", 0, Verdict::regressed);
  write("a", 1, Verdict::pass);
  write("a", 0, Verdict::flaky);
  const Results results = read_results(path);
  ASSERT_EQ(results.cells.size(), 2U);
  EXPECT_EQ(results.cells[0].verdict, Verdict::flaky);
  EXPECT_EQ(results.cells[1].verdict, Verdict::pass);
}

TEST_F(ResultsFile, OneReproIsNotConfusedWithALongerName) {
  write("max3", 0, Verdict::pass);
  write("max", 0, Verdict::known);
  const Results results = read_results(path, "max");
  ASSERT_EQ(results.cells.size(), 1U);
  EXPECT_EQ(results.cells[0].verdict, Verdict::known);
}

TEST_F(ResultsFile, AKilledRunKeepsItsCellsAndHasNoEnd) {
  write("a", 0, Verdict::pass);
  append(R"({"type": "end", "sta)");
  const Results results = read_results(path);
  EXPECT_EQ(results.cells.size(), 1U);
  EXPECT_FALSE(results.end.has_value());
}

TEST_F(ResultsFile, DamageInTheMiddleIsRefused) {
  append("{\"type\": \"ce\n{\"type\": \"end\"}\n");
  EXPECT_THROW(read_results(path), Error);
}

TEST_F(ResultsFile, HoldsAnyBytesThatAToolPrints) {
  write("a", 0, Verdict::changed, "two\nlines \xff");
  EXPECT_EQ(read_results(path).cells.at(0).observation.failures.at(0).got, "two\nlines \uFFFD");
}

TEST_F(ResultsFile, ASecondWriterIsRefusedAndDestroysNothing) {
  write("a", 0, Verdict::pass);
  EXPECT_THROW(ResultsWriter(path, false), Error);
  EXPECT_EQ(read_results(path).cells.size(), 1U);
}

}  // namespace
}  // namespace repro
