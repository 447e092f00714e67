#include "common/base/text.hpp"

#include <gtest/gtest.h>

#include "common/base/duration.hpp"

namespace assay {
namespace {

using namespace std::chrono_literals;

TEST(Durations, AreReadInUnitsOrAsAClock) {
  const std::pair<const char*, Duration> cases[] = {{"90", 90s},
                                                    {"90s", 90s},
                                                    {"500ms", 500ms},
                                                    {"2h", 2h},
                                                    {"1.5h", 90min},
                                                    {"1h30m", 90min},
                                                    {" 1h 30min ", 90min},
                                                    {"2d", 48h},
                                                    {"1:30:00", 90min},
                                                    {"1-12:00:00", 36h},
                                                    {"0", 0s}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(parse_duration(text), expected) << text;
}

TEST(Durations, AmbiguousOrAbsurdOnesAreRefused) {
  for (const char* text : {"", "h", "-5", "-5s", "5 parsecs", "1h30", "1:30", "1::00", "-1:00:00",
                           "nan", "inf", "1e300s", "4000d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Durations, AreShownInTheTwoLargestUnits) {
  const std::pair<Duration, const char*> cases[] = {
      {0s, "0s"},   {250ms, "250ms"},   {1500ms, "1.5s"}, {9999ms, "10s"},
      {42s, "42s"}, {59600ms, "1m00s"}, {185s, "3m05s"},  {130min, "2h10m"}};
  for (const auto& [duration, expected] : cases) EXPECT_EQ(format_duration(duration), expected);
}

TEST(Text, AFloatIsShortestAndKeepsItsPointOrExponent) {
  const std::pair<double, const char*> cases[] = {{0, "0.0"},
                                                  {-3, "-3.0"},
                                                  {0.1, "0.1"},
                                                  {1e-4, "0.0001"},
                                                  {1e-5, "1e-05"},
                                                  {1e16, "1e+16"},
                                                  {0.1 + 0.2, "0.30000000000000004"}};
  for (const auto& [number, expected] : cases) {
    EXPECT_EQ(format_float(number), expected);
    EXPECT_EQ(parse_float(expected), number);
  }
}

TEST(Text, ANumberMustBeTheWholeText) {
  EXPECT_EQ(parse_integer("+12"), 12);
  for (const char* text : {"", "1.0", "1x", " 1", "+-1", "9223372036854775808"}) {
    EXPECT_FALSE(parse_integer(text)) << text;
  }
  for (const char* text : {"", ".", "1e", "0x10", "1,5"}) EXPECT_FALSE(parse_float(text)) << text;
}

TEST(Text, PrintableDropsControlsAndCutsBetweenCharacters) {
  EXPECT_EQ(printable("a\x1b[2J\nb"), "a [2J b");
  EXPECT_EQ(printable("aéé", 4), "aé...");
}

TEST(Text, SuggestsTheNearestWordOrListsThemAll) {
  const Strings keys{"trials", "timeout", "parallel"};
  EXPECT_EQ(suggest("trails", keys), " Did you mean 'trials'?");
  EXPECT_EQ(suggest("Timeout", keys), " Did you mean 'timeout'?");
  EXPECT_EQ(suggest("max_parallel", keys), " Did you mean 'parallel'?");
  EXPECT_EQ(suggest("colour", keys), " Choose from: trials, timeout, parallel.");
}

}  // namespace
}  // namespace assay
