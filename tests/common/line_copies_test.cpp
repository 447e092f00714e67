// Logs in which several processes, or several handlers of a logger, print each line.
#include <gmock/gmock.h>

#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::Scan;

// Prints each line once behind each of the prefixes.
std::string copied(const std::string& log, const Strings& prefixes) {
  std::string copies;
  for (const std::string_view line : split(trim(log), '\n')) {
    for (const std::string& prefix : prefixes) copies += fmt::format("{}{}\n", prefix, line);
  }
  return copies;
}

TEST(Copies, ALogReadsAsIfEachLineWerePrintedOnce) {
  for (const Strings& prefixes : std::vector<Strings>{
           {"", ""}, {"", "INFO:root:"}, {"[rank0]: ", "[rank1]: ", "[rank2]: "}}) {
    expect_clear(
        {{"acc", copied("acc 0.5\nacc 0.6\nacc 0.6\nacc 0.7\nacc 0.8", prefixes),
          "1:0.5 2:0.6 3:0.6 4:0.7 5:0.8"},
         {"acc",
          copied("epoch 1 step 10 acc 0.5\nepoch 1 step 20 acc 0.6\nepoch 2 step 30 acc 0.7\n"
                 "epoch 2 step 40 acc 0.8 (saved)",
                 prefixes),
          "10:0.5 20:0.6 30:0.7 40:0.8"}});
  }
}

TEST(Copies, OtherLinesMayStandBetweenThem) {
  std::string log;
  for (int round = 1; round <= 4; ++round) {
    for (int rank = 0; rank < 2; ++rank)
      log += fmt::format("train acc 0.{}{}\nval acc 0.{}\n", round, rank, round);
  }
  expect_clear({{"acc", log, "1:0.1 2:0.2 3:0.3 4:0.4"}});
}

TEST(Copies, ProcessesMayDifferInTheirRanksTimesAndOtherMeasurements) {
  std::string counted;
  std::string bare;
  for (int step = 1; step <= 4; ++step) {
    for (int rank = 0; rank < 2; ++rank) {
      counted += fmt::format("[GPU {0}] epoch {2} step {1} loss 0.{1}{0} val_acc 0.{1}\n", rank,
                             step, (step + 1) / 2);
      bare += fmt::format("val_acc 0.{1} | time: 1{1}.{0}\n", rank, step);
    }
  }
  expect_clear({{"val_acc", counted, "1:0.1 2:0.2 3:0.3 4:0.4"},
                {"val_acc", bare, "1:0.1 2:0.2 3:0.3 4:0.4"}});
}

TEST(Copies, AValueThatStaysTheSameIsNone) {
  std::string stairs;
  for (int epoch = 0; epoch < 6; ++epoch)
    stairs += fmt::format("Epoch {}\nrate 0.{}\n", epoch, 8 >> (epoch / 2));
  expect_clear({{"rate", stairs, "0:0.8 1:0.8 2:0.4 3:0.4 4:0.2 5:0.2"},
                {"acc", "acc 0.5\nacc 0.5\nacc 0.6\nacc 0.7\nacc 0.7\nacc 0.8\nacc 0.8\n",
                 "1:0.5 2:0.5 3:0.6 4:0.7 5:0.7 6:0.8 7:0.8"}});
}

TEST(Copies, TheRuleHoldsTheirNumberForLaterTrials) {
  SeriesChoice pinned = Scan()
                            .feed(copied("loss 9.5\nloss 8.5\nloss 7.5", {"", ""}))
                            .finish()
                            .reader.proposals()
                            .at(0);
  EXPECT_EQ(pinned.rule.copies, 2);
  pinned.basis = SeriesChoice::Basis::Pinned;
  Scan later(test::kLoss, {.choices = {pinned}});
  later.feed(copied("loss 6.5\nloss 6.5\nloss 5.5", {"", ""}));
  EXPECT_EQ(later.finish().text(), "loss 1:6.5 2:6.5 3:5.5");
  EXPECT_EQ(later.warnings(), "");
}

TEST(Copies, ARuleFromARunThatWasTooShortToShowThemHasNoRival) {
  const std::string start = "epoch 1 val loss 9.5\nepoch 2 val loss 8.5\n";
  SeriesChoice pinned = Scan().feed(copied(start, {"", ""})).finish().reader.proposals().at(0);
  pinned.basis = SeriesChoice::Basis::Pinned;
  Scan later(test::kLoss, {.choices = {pinned}});
  later.feed(copied(start + "epoch 3 val loss 7.5\nepoch 4 val loss 6.5", {"", ""}));
  EXPECT_EQ(later.finish().text(), "loss 1:9.5 2:8.5 3:7.5 4:6.5");
  EXPECT_EQ(later.warnings(), "");
}

TEST(Copies, AStatedRuleTakesThemAllUnlessItSaysOtherwise) {
  const std::string log = copied("loss 3\nloss 2\nloss 1", {"", ""});
  test::expect_curves({{log, "loss 1:3 2:3 3:2 4:2 5:1 6:1"}},
                      test::spec_of("loss", {.is_exact = true}));
  test::expect_curves({{log, "loss 1:3 2:2 3:1"}},
                      test::spec_of("loss", {.is_exact = true, .copies = 2}));
}

}  // namespace
}  // namespace assay
