// The other ways to read a log that a user is offered, and that each does what it promises.
#include "common/metrics/alternatives.hpp"

#include <gmock/gmock.h>

#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::Scan;
using testing::Contains;

// Returns the curve that a study gets with each setting that is offered for the log.
Strings offered_curves(const std::string& log) {
  Scan scan;
  const PrintedMetric& metric = scan.feed(log).finish().reader.metrics()[0];
  Strings curves;
  const auto read_with = [&](const ReadingRule& setting) {
    Scan other(test::spec_of("loss", setting));
    curves.push_back(other.feed(log).finish().text().substr(5));
    return other.curves["loss"];
  };
  for (const Alternative& way : find_alternatives(metric.adviser(), metric.rule())) {
    EXPECT_EQ(read_with(way.setting).size(), way.hits.size()) << way.kind << " of " << log;
    for (const auto& [setting, first, last] : way.steps) {
      const Curve curve = read_with(setting);
      EXPECT_EQ(curve.front().step, first) << setting.step;
      EXPECT_EQ(curve.back().step, last) << setting.step;
    }
  }
  return curves;
}

TEST(Alternatives, TheValuesOfAStepMayBeTakenWholeOrInPart) {
  EXPECT_THAT(offered_curves("epoch 1 loss=9\nepoch 1 loss=8\nepoch 2 loss=7\nepoch 2 loss=6\n"),
              testing::ElementsAre("1:9 1:8 2:7 2:6", "1:9 2:8 3:7 4:6", "1:8 2:6", "1:9 2:7"));
}

TEST(Alternatives, ARunningMeanHasItsBatches) {
  const Strings curves = offered_curves(
      "epoch 1 [1/2] loss 9.0 (9.0)\nepoch 1 [2/2] loss 7.0 (8.0)\n"
      "epoch 2 [1/2] loss 5.0 (5.0)\nepoch 2 [2/2] loss 3.0 (4.0)\n");
  EXPECT_EQ(curves[0], "1:8 2:4");
  EXPECT_THAT(curves, Contains("1:9 1:7 2:5 2:3"));
}

TEST(Alternatives, EachCounterIsOfferedAlsoFromAfterTheValue) {
  EXPECT_THAT(offered_curves("epoch 1 iter 10\nseen 70 rows, loss=9\nepoch 2 iter 20\n"
                             "seen 95 rows, loss=8\nepoch 3 iter 30\n"),
              testing::IsSupersetOf({"1:9 2:8", "10:9 20:8", "20:9 30:8", "70:9 95:8"}));
}

TEST(Alternatives, AClosingRepeatCanBeLeftOutAndOtherLinesTakenIn) {
  EXPECT_THAT(
      offered_curves("[1] loss:0.9\n[2] loss:0.5\n[3] loss:0.6\nBest iteration:\n[2] loss:0.5\n"),
      Contains("1:0.9 2:0.5 3:0.6"));
  EXPECT_THAT(offered_curves("epoch 1 loss=9\nepoch 2 loss=8\nepoch 3 final loss=7\n"),
              Contains("1:9 2:8 3:7"));
}

TEST(Alternatives, TheNumbersInBracketsAreOfferedForEveryLine) {
  EXPECT_THAT(
      offered_curves("iterations: 1\nloss: 0.5 (0.6)\nloss: 0.4 (0.45)\nloss: 0.3 (0.35)\n"),
      Contains("1:0.6 2:0.45 3:0.35"));
}

}  // namespace
}  // namespace assay
