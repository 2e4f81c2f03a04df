// What a repro's checks are made of: numbers, patterns, and the messages of plain assertions.
#include <gtest/gtest.h>

#include "system/pattern.hpp"
#include "worker/assertions.hpp"
#include "worker/numbers.hpp"

namespace repro {
namespace {

template <Number T>
std::string text_of(T value) {
  return format_number({number_type<T>, 1, &value}, 0);
}

// What a check reports as `got`, or "same".
template <Number T>
std::string difference(const std::vector<T>& got, const std::vector<T>& want,
                       double tolerance = 0) {
  const auto failure = compare({number_type<T>, got.size(), got.data()},
                               {number_type<T>, want.size(), want.data()}, tolerance);
  return failure ? failure->got : "same";
}

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

TEST(Numbers, PrintExactly) {
  EXPECT_EQ(text_of<std::int8_t>(-128), "-128");
  EXPECT_EQ(text_of<std::uint16_t>(0x7fff), "32767");
  EXPECT_EQ(text_of<std::uint16_t>(0x8000), "0x8000");
  EXPECT_EQ(text_of(std::numeric_limits<std::int64_t>::min()), "-9223372036854775808");
  EXPECT_EQ(text_of(0.1F), "0.1");
  EXPECT_EQ(text_of(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(text_of(-not_a_number), "nan");
  EXPECT_EQ(type_name(number_type<char>), "int8");
}

TEST(Numbers, FloatsCompareByTheirBitsButForNan) {
  EXPECT_EQ(difference<float>({-0.0F}, {0.0F}), "-0");
  EXPECT_EQ(difference<float>({-not_a_number}, {not_a_number}), "same");
  EXPECT_EQ(difference<float>({not_a_number}, {1}, 1e30), "nan");
}

TEST(Numbers, AToleranceIsAbsoluteAndLosesNoIntegerDigit) {
  EXPECT_EQ(difference<double>({1.25}, {1}, 0.25), "same");
  EXPECT_EQ(difference<double>({1.5}, {1}, 0.25), "1.5");
  constexpr std::int64_t large = std::int64_t{1} << 62;
  EXPECT_EQ(difference<std::int64_t>({large + 2}, {large}, 1), std::to_string(large + 2));
}

TEST(Numbers, WhatWasNeverWrittenIsNotNearlyZero) {
  EXPECT_EQ(difference<float>({std::bit_cast<float>(0xA5A5A5A5)}, {0}, 0.1), "unwritten");
}

TEST(Numbers, ALongBufferShowsItsFirstDifferences) {
  EXPECT_EQ(difference<int>({1, 0, 3}, {1, 2, 3}), "1, 0, 3");
  EXPECT_EQ(difference<int>({0, 1, 0, 2, 3, 4, 5, 0, 0}, std::vector(9, 0)),
            "[1] = 1, [3] = 2, [4] = 3, [5] = 4 (5 of 9 differ)");
}

TEST(Patterns, SearchTheWholeText) {
  EXPECT_EQ(Pattern("a.b").find_in("xa\nby"), "a\nb");
  EXPECT_EQ(Pattern("end").find_in(std::string("\0end", 4)), "end");
  EXPECT_EQ(Pattern("^b").find_in("a\nb"), std::nullopt);
}

TEST(Patterns, RefuseWhatWouldBeMisreadOrNeverEnd) {
  for (const char* source : {"[0-9]+ (of", "\\d+", "(a*)\\1", "((a{255}){255}){255}"}) {
    EXPECT_THROW(Pattern{source}, Error) << source;
  }
  EXPECT_EQ(Pattern("\\\\d[{]{2}").find_in("\\d{{"), "\\d{{");
}

TEST(Assertions, AreCountedWhenTheyPass) {
  const int before = assertions_made();
  EXPECT_TRUE(true);
  EXPECT_NEAR(1.0, 1.1, 0.2);
  EXPECT_NO_THROW(text_of(1));
  const int made = assertions_made() - before;
  EXPECT_EQ(made, 3);
}

TEST(Assertions, LoseAddressesAndPlacesAndKeepValues) {
  EXPECT_EQ(stable_message("Expected: (a) < (b), actual: 0x7ffd5e8c1a20 vs 0x55d0c0ffee00\n"),
            "Expected: (a) < (b), actual: an address vs an address");
  EXPECT_EQ(stable_message("  text\n    Which is: \"0xdeadbeef00\"\n  a.cu:3: here"),
            "text Which is: \"0xdeadbeef00\" a.cu:3: here");
  EXPECT_EQ(stable_message("Failed\n\nGoogle Test trace:\n/home/me/test.cpp:12: step 3"),
            "Failed Google Test trace: step 3");
}

}  // namespace
}  // namespace repro
