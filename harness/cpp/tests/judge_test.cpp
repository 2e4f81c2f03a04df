// Versions, expectations, verdicts, and the comparison of then and now.
#include <gtest/gtest.h>

#include "compare/conduct.hpp"
#include "judge/verdict.hpp"
#include "model/json.hpp"

namespace repro {
namespace {

TEST(Versions, CompareByNumberAndNotByText) {
  EXPECT_EQ(parse_version("595.45.04"), (Version{595, 45, 4}));
  EXPECT_LT(parse_version("12.9"), parse_version("12.10"));
  EXPECT_TRUE(parse_version("").empty());
}

TEST(Ranges, HoldEveryPatchLevelOfTheirLastRelease) {
  const Range range{{12, 4}, {12, 7}};
  EXPECT_FALSE(range.contains({12, 3, 999}));
  EXPECT_TRUE(range.contains({12, 4}));
  EXPECT_TRUE(range.contains({12, 6, 85}));
  EXPECT_FALSE(range.contains({12, 7, 0}));
  EXPECT_TRUE((Range{{12, 4}}).contains({99}));
}

TEST(Conditions, NeedEveryAxisThatThePointHas) {
  const Conditions conditions{.names = {{"route", {"sass"}}},
                              .versions = {{"toolkit", {{{12}, {13}}, {{13, 2}, {13, 3}}}}}};
  EXPECT_TRUE(conditions.admit({{"route", "sass"}, {"toolkit", "13.2.51"}}));
  EXPECT_FALSE(conditions.admit({{"route", "jit"}, {"toolkit", "13.2.51"}}));
  EXPECT_FALSE(conditions.admit({{"route", "sass"}, {"toolkit", "13.1.115"}}));
  EXPECT_TRUE(conditions.admit({{"route", "sass"}}));
}

TEST(Conditions, AdmitNoUnknownVersion) {
  const Conditions any_driver{.names = {}, .versions = {{"driver", {Range{}}}}};
  EXPECT_TRUE(any_driver.admit({{"driver", "13.0"}}));
  EXPECT_FALSE(any_driver.admit({{"driver", ""}}));
}

TEST(Signatures, NameACheckAndItsValueOrAPattern) {
  Expectation expectation;
  expectation.signatures = {{"out", "24", {}}, {"log", {}, Pattern("^error [0-9]+$")}};
  const auto explains = [&](const char* check, const char* got) {
    return expectation.explains({check, got, "", ""}, Likeness::same_result);
  };
  EXPECT_TRUE(explains("out", "24"));
  EXPECT_FALSE(explains("out", "240"));
  EXPECT_FALSE(explains("other", "24"));
  EXPECT_TRUE(explains("log", "error 700"));
  EXPECT_FALSE(explains("log", "success"));
}

// A bug that gives 24: measured on sm_90 from 12.0 to 13.5, and failing from 12.4 until 13.4.
class Verdicts : public testing::Test {
 protected:
  Verdicts() {
    Expectation bug;
    bug.signatures = {{"out", "24", {}}};
    bug.fails = {{{{"target", {"sm_90"}}}, {{"toolkit", {{{12, 4}, {13, 4}}}}}}};
    Conditions measured{{{"target", {"sm_90"}}}, {}};
    measured.versions["toolkit"] = {
        {{12, 0}, {12, 1}}, {{12, 4}, {12, 5}}, {{13, 4}, {13, 5}}, {{13, 5}, {13, 6}}};
    bug.measured = {measured};
    expectations["bug"] = {Layer(bug)};
    cell.repro = "bug";
    cell.target = "sm_90";
    cell.toolkit = "12.4.131";
  }

  static Observation gives(const char* got) {
    return {Outcome::fail, "", 1, {{"out", got, "", ""}}};
  }

  Verdict verdict_on(const Observation& seen) {
    cell.observation = seen;
    return judge(cell, &control, expectations).verdict;
  }

  const Observation passes{Outcome::pass, "", 1, {}};
  Observation control = passes;
  Expectations expectations;
  CellResult cell;
};

TEST_F(Verdicts, WhereTheBugWasMeasured) {
  EXPECT_EQ(verdict_on(gives("24")), Verdict::known);
  EXPECT_EQ(verdict_on(gives("25")), Verdict::changed);
  EXPECT_EQ(verdict_on(passes), Verdict::fixed);
}

TEST_F(Verdicts, WhereItWasMeasuredPassing) {
  cell.toolkit = "12.0.76";
  EXPECT_EQ(verdict_on(passes), Verdict::pass);
  EXPECT_EQ(verdict_on(gives("24")), Verdict::regressed);
}

TEST_F(Verdicts, AFixHoldsOnNewerToolkitsAndOtherGpus) {
  cell.toolkit = "14.0.1";
  EXPECT_EQ(verdict_on(gives("24")), Verdict::regressed);
  cell.toolkit = "13.5.79";
  cell.target = "sm_80";
  EXPECT_EQ(verdict_on(gives("24")), Verdict::regressed);
}

TEST_F(Verdicts, AnotherGpuMustGiveTheSameValueUnlessThatDependsOnTheDevice) {
  cell.target = "sm_80";
  EXPECT_EQ(verdict_on(gives("24")), Verdict::known);
  EXPECT_EQ(verdict_on(gives("25")), Verdict::changed);
  cell.device_dependent = true;
  EXPECT_EQ(verdict_on(gives("25")), Verdict::known);
}

TEST_F(Verdicts, AFailingControlMakesItAnotherBug) {
  control = gives("24");
  EXPECT_EQ(verdict_on(gives("24")), Verdict::changed);
  cell.is_control = true;
  EXPECT_EQ(verdict_on(gives("24")), Verdict::regressed);
}

TEST_F(Verdicts, ASitesLayerComesFirst) {
  Expectation fixed_here;
  fixed_here.measured = {Conditions{}};
  expectations["bug"].insert(expectations["bug"].begin(), Layer(fixed_here));
  EXPECT_EQ(verdict_on(gives("24")), Verdict::regressed);
}

TEST_F(Verdicts, NoEvidenceIsNeverGreen) {
  EXPECT_EQ(verdict_on({Outcome::pass, "", 0, {}}), Verdict::error);
  EXPECT_EQ(verdict_on({Outcome::fail, "", 1, {}}), Verdict::error);
  EXPECT_EQ(verdict_on(Json::parse(R"({"status": "splendid", "checks": 1})")), Verdict::error);
  EXPECT_EQ(verdict_on(Observation::skipped("no GPU")), Verdict::skipped);
}

TEST(Comparison, WhatIsWorse) {
  const Conduct passed{Verdict::pass, {}};
  const Conduct gave_24{Verdict::known, {{"out", "24", "", ""}}};
  const Conduct gave_25{Verdict::known, {{"out", "25", "", ""}}};
  const Conduct skipped{Verdict::skipped, {}};
  EXPECT_TRUE(is_worse(&passed, gave_24));
  EXPECT_TRUE(is_worse(&gave_24, gave_25));
  EXPECT_TRUE(is_worse(&gave_24, skipped));
  EXPECT_FALSE(is_worse(&gave_24, gave_24));
  EXPECT_FALSE(is_worse(&gave_24, passed));
  EXPECT_FALSE(is_worse(&skipped, gave_24));
  EXPECT_FALSE(is_worse(nullptr, gave_24));
}

TEST(Comparison, GpusPairByIdentityAndThenInOrder) {
  const auto gpus = [](std::initializer_list<const char*> uuids) {
    std::vector<GpuInfo> all;
    for (const char* uuid : uuids) all.emplace_back().uuid = uuid;
    return all;
  };
  const auto before = gpus({"A", "B", "C"});
  const auto after = gpus({"B", "D"});
  const std::vector<GpuPair> pairs{
      {&before.at(0), &after.at(1)}, {&before.at(1), &after.at(0)}, {&before.at(2), nullptr}};
  EXPECT_EQ(pair_gpus(before, after), pairs);
}

}  // namespace
}  // namespace repro
