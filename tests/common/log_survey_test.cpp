// What a user is told of a log whose metric is missing or not yet named.
#include <gmock/gmock.h>

#include "common/metrics/log_survey.hpp"
#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::Scan;
using testing::HasSubstr;

TEST(MissingNames, TheClosestLinesComeWithASettingThatReadsThem) {
  const auto advice = [](const char* log) {
    return Scan({.names = {"val_loss"}}).feed(log).finish().reader.advice_on("val_loss");
  };
  EXPECT_THAT(advice("loss=1\nepoch 1 Val Loss: 0.5\n"),
              HasSubstr("call it 'Val Loss' in the study"));
  const char* pattern = R"(val_loss\s+came\s+to\s+([-+]?[\d.]+(?:[eE][-+]?\d+)?))";
  EXPECT_THAT(advice("the val_loss came to 0.5\n"), HasSubstr(pattern));
  test::expect_curves({{"the val_loss came to 4e-1\n", "val_loss 1:0.4"}},
                      test::spec_of("val_loss", {.pattern = pattern}));
  EXPECT_EQ(advice("acc=1\n"), "");
}

TEST(Survey, ListsEveryNameAndSeries) {
  Strings rows;
  for (const SeriesListing& series : survey_log(
           "lr=0.1\nepoch 1 train loss 0.9 val loss 0.5\nepoch 2 train loss 0.8 val loss 0.4\n"))
    rows.push_back(fmt::format("{} {} {} {} {}", series.name, series.kind, series.step,
                               series.points, series.is_chosen));
  EXPECT_EQ(rows, (Strings{"loss validation epoch 2 true", "loss training epoch 2 false",
                           "lr plain  1 true"}));
}

TEST(Survey, FindsTheMetricsBehindHundredsOfSettings) {
  std::string log;
  for (std::size_t index = 0; index < 2 * kMostSurveyedNames; ++index)
    log += fmt::format("A_{}: 0.5\n", index);
  log += "I0603 05:35:29.3 solver.cpp:332] done, 94.2% Accuracy\n验证损失: 0.5\n";
  Strings names;
  for (const SeriesListing& series : survey_log(log)) {
    if (!series.name.starts_with("A_")) names.push_back(series.name);
  }
  EXPECT_EQ(names, (Strings{"Accuracy", "验证损失"}));
}

}  // namespace
}  // namespace assay
