// What a user is told of a log whose metric is missing or not yet named.
#include <gmock/gmock.h>

#include "common/metrics/log_survey.hpp"
#include "common/metrics/pattern_offers.hpp"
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
  const char* pattern = R"(val_loss\s+came\s+to\s+([-+.\w]+))";
  EXPECT_THAT(advice("the val_loss came to 0.5\n"), HasSubstr(pattern));
  test::expect_curves({{"the val_loss came to 4e-1\n", "val_loss 1:0.4"}},
                      test::spec_of("val_loss", {.pattern = pattern}));
  EXPECT_EQ(advice("acc=1\n"), "");
}

TEST(NearMisses, AHeldOutNameIsSuggestedBeforeItsTrainingTwin) {
  const auto advice = [](const char* log) {
    return Scan({.names = {"rmse"}}).feed(log).finish().reader.advice_on("rmse");
  };
  EXPECT_THAT(advice("[1] train-rmse:7.1 validation-rmse:7.5\n"),
              HasSubstr("call it 'validation-rmse'"));
  EXPECT_THAT(advice("Train-rmse=7.1\nTest-rmse=7.5\n"), HasSubstr("call it 'Test-rmse'"));
  EXPECT_THAT(advice("test-rmse=[7.1, 7.5]\n"), HasSubstr("call it 'test-rmse'"));
}

// Returns the curve that a study gets with each pattern that is offered.
Strings offered_curves(const std::string& log, const std::string& name) {
  EXPECT_EQ(Scan({.names = {name}}).feed(log).finish().text(), "");
  Strings curves;
  for (const Alternative& way : offer_patterns(log, name))
    curves.push_back(Scan(test::spec_of(name, way.setting)).feed(log).finish().text());
  return curves;
}

TEST(Patterns, OneIsOfferedForEachNumberBesideTheName) {
  EXPECT_EQ(offered_curves("epoch 1 F1 went -1e-3 ~> 0.5\nepoch 2 F1 went 0.5 ~> 0.75\n", "F1"),
            (Strings{"F1 1:-0.001 2:0.5", "F1 1:0.5 2:0.75"}));
}

TEST(Patterns, AnOfferedOneAlsoReadsWhatIsNotFinite) {
  EXPECT_THAT(offered_curves("loss moved(inf--->2.5)\nloss moved(2.5--->nan)\n", "loss"),
              testing::Contains("loss 1:2.5 2:nan"));
}

TEST(Patterns, TheWordBeforeTheNameTellsLinesApart) {
  EXPECT_THAT(offered_curves("fit loss went to 0.5\ncheck loss went to 0.6\nfit loss went to "
                             "0.3\ncheck loss went to 0.4\n",
                             "loss"),
              testing::Contains("loss 1:0.6 2:0.4"));
}

TEST(Patterns, OnlyValidOnesAreOffered) {
  EXPECT_EQ(offered_curves("→ loss went to 0.5\n", "loss"), Strings{"loss 1:0.5"});
  EXPECT_EQ(offered_curves("loss \xe9tait 0.5\n" + std::string(2000, ',') + "loss\n", "loss"),
            Strings{});
}

TEST(Patterns, OneIsOfferedForAColumnThatIsNotRead) {
  EXPECT_EQ(offered_curves("loss;acc\n0.5;0.1\n0.4;0.2\n", "loss"), Strings{"loss 1:0.5 2:0.4"});
  EXPECT_EQ(offered_curves("# size loss acc\n7 0.5 0.1\n7 0.4 0.2\n", "loss"),
            Strings{"loss 1:0.5 2:0.4"});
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
