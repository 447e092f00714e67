// Metrics in the rows of printed tables.
#include <gmock/gmock.h>

#include "common/metrics/log_survey.hpp"
#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::expect_doubt;
using test::Scan;

TEST(Tables, AHeaderNamesTheColumnsOfTheRowsBelow) {
  expect_clear(
      {{"valid_loss",
        "  epoch    train_loss    valid_loss    cp     dur\n-------  ------------  ------------  "
        "----  ------\n"
        "      1        0.7000        0.5000     +  0.0100\n      2        0.6000        0.6000    "
        "    0.0100\n",
        "1:0.5 2:0.6"},
       {"Validation Loss", "Epoch\tTraining Loss\tValidation Loss\n1\tNo log\t0.5\n2\t0.7\t0.4\n",
        "1:0.5 2:0.4"},
       {"AP",
        "iter: 39\n|   AP   |  AP50  |\n|:------:|:------:|\n| 18.2 | 41.2 |\niter: 79\n|   AP   | "
        " AP50  |\n| 27.6 | 41.2 |\n",
        "39:18.2 79:27.6"},
       {"loss", "epoch,loss\n1,0.5\n2,0.4\n", "1:0.5 2:0.4"},
       {"acc", "round,loss,acc,note\n1,0.5,,\n1,,0.8,\n2,0.4,,hot\n2,,0.9,\n", "1:0.8 2:0.9"},
       {"MR", "Epoch 4\n| metric | train | val |\n| mean rank (MR) | `7.5` | `9.5` |\n", "4:9.5"},
       {"loss", "epoch loss acc\n1 0.5 0.1\n2 0.4 0.2\n", "1:0.5 2:0.4"},
       {"loss", "┃ step ┃ loss ┃\n│ 10 │ 0.5 │\n│ 20 │ 0.4 │\n", "10:0.5 20:0.4"},
       {"loss", "#  step  loss\n  10  0.5\n  20  0.4\n", "10:0.5 20:0.4"},
       {"f1", "       recall  f1\nall    0.1     0.5\n", "1:0.5"},
       {"loss", "12:00:01 INFO - epoch  loss\n12:00:02 INFO - 3  0.5\n", "3:0.5"},
       {"loss", "iter   loss |  acc\n  10    0.5 |  0.1  1e-3\n", "10:0.5"},
       {"hr", "epoch (ndcg, hr) (t_ndcg, t_hr)\n20 (0.25, 0.5) (0.1, 0.2)\n", "20:0.5"},
       {"loss", "epoch  loss\n  0/5  0.9   0% 0/9 [00:02<?]\n  0/5  0.5 100% 9/9 [00:09<00:00]\n",
        "0:0.5"},
       {"loss", "Epoch 4\n     Training | Validation\nloss | 0.1 | 0.5\n", "4:0.5"},
       {"loss", "iter  loss  time\n10    0.5   00:07\nsize  mean  std\n3     9     9\n",
        "10:0.5"}});
  test::expect_curves({{"Computing loss now\nshape 3 4\n", ""}});
}

TEST(Tables, TheyAreReadBehindThePrefixOfALoggerOrALauncher) {
  for (const char* prefix : {"2024-03-01 10:00:07,123 - root - INFO - ", "INFO:root:",
                             "2024-03-01 10:00:07.123 | INFO     | __main__:main:88 - ",
                             "I0301 10:00:07.123456 139872 run.py:88] ",
                             "[rank0]: ", "[1,0]<stdout>:", "(Worker pid=7) "}) {
    const auto logged = [&](std::string_view lines) {
      std::string log;
      for (const std::string_view line : split(lines, '\n'))
        log += fmt::format("{}{}\n", prefix, line);
      return log;
    };
    expect_clear(
        {{"loss", logged("epoch  loss\n    3   0.5\n    4   0.4"), "3:0.5 4:0.4"},
         {"loss",
          logged("---\n| loss | 0.5 |\n| step | 10 |\n---\n| loss | 0.4 |\n| step | 20 |\n---"),
          "10:0.5 20:0.4"},
         {"mAP",
          logged("Epoch   box\n  3/9   1.5\nClass   R     mAP\n  all   0.1   0.5\n"
                 "Epoch   box\n  4/9   1.2\nClass   R     mAP\n  all   0.2   0.6"),
          "3:0.5 4:0.6"}});
  }
}

TEST(Tables, TheRowsOfManyClassesDoNotHideTheTotal) {
  std::string log;
  for (int step = 1; step <= 3; ++step) {
    log += fmt::format("iter: {0}00\n| AP | AP50 |\n| {0}.25 | 9.5 |\n| category | AP |\n", step);
    for (int row = 0; row < 80; ++row)
      log += fmt::format("| x{:c}{:c} | {}.{} |\n", 'a' + row / 9, 'q' + row % 9, 10 + row, step);
    log += fmt::format("copy: AP,AP50,AP75\ncopy: {}.2504,9.5,4.5\n", step);
  }
  expect_clear({{"AP", log, "100:1.25 200:2.25 300:3.25"}});
}

TEST(Tables, RowsOfNameAndValueTakeTheStepOfTheirBlock) {
  const auto block = [](int reward, int step) {
    return fmt::format(
        "-----\n| rollout/ | |\n|  reward | {} |\n| time/ | |\n|  iterations | 1 |\n|  "
        "total_timesteps | {} |\n"
        "| train/ | |\n|  n_updates | 7 |\n-----\n",
        reward, step);
  };
  expect_clear({{"reward", block(5, 100) + block(6, 200), "100:5 200:6"},
                {"rollout/reward", block(5, 100) + block(6, 200), "100:5 200:6"},
                {"loss", "| epoch | 1 |\n| loss | 5 |\n| epoch | 2 |\n| loss | 4 |\n", "1:5 2:4"}});
  EXPECT_EQ(Scan({.names = {"reward"}}).feed(block(5, 100)).text(), "reward 100:5");
}

TEST(Tables, ASurveyTakesNoSectionOrHeaderForAMetric) {
  const auto series = survey_log("| metric | value |\n| rollout/ | |\n|  reward | 5 |\n");
  ASSERT_EQ(series.size(), 1U);
  EXPECT_EQ(series[0].name, "reward");
}

TEST(Tables, TwoAtOneStepAreInDoubtHoweverAlikeTheirValuesAre) {
  std::string log;
  for (const int round : {1, 2, 3})
    log += fmt::format(
        "iter: {0}00\n| AP | AP50 |\n| {0}0.5 | 1.5 |\n| AP | AP50 |\n| {0}9.5 | 1.5 |\n", round);
  expect_doubt({{"AP", log, "100:10.5 200:20.5 300:30.5"}});
}

TEST(Tables, AColumnMayFollowTheBracketOfItsGroup) {
  expect_clear(
      {{"P", "  Class   Box(P     R   mAP50)\n    all    0.75   0.5    0.25\n", "1:0.75"}});
}

TEST(Tables, BarsPartGroupsOfColumnsThatDoNotLineUp) {
  const std::string log =
      "lr  epoch | loss | dice  iou\n"
      "0.0001      1.00 | 0.75  0.25 | 0.5  0.3\n"
      "0.0001      2.00 | 0.5  0.125 | 0.625  0.4\n";
  expect_clear({{"dice", log, "1:0.5 2:0.625"}});
  EXPECT_EQ(Scan().feed(log).finish().text(), "");
}

TEST(Tables, ARowThatLinesUpIsReadByPlaceThoughItHasOneCellForEachName) {
  // The `#` has no cell, and the last two names count as one unless their underscores part them.
  const std::string rows =
      "! Validation          1    0.50    0.70     0.11     0.21\n"
      "! Validation          2    0.40    0.60     0.12     0.22\n";
  const std::string header = "  Train      #    Epoch     mae    rmse  long_ab long_cde\n";
  test::expect_clear(
      {{"mae", header + rows, "1:0.5 2:0.4"}, {"long_cde", header + rows, "1:0.21 2:0.22"}});
  Scan scan(test::spec_of("mae"));
  scan.feed("  Train      #    Epoch     mae    rmse  long ab long cde\n" + rows);
  EXPECT_THAT(scan.finish().text(), testing::AnyOf("", "mae 1:0.5 2:0.4"));
}

TEST(Survey, FindsTheNameRightAfterALoggersPrefixAndNoneWithinIt) {
  for (const char* prefix : {"2030-01-02 10:00:00,123 - INFO - ",
                             "INFO:", "2030-01-02 10:00:00.123 | INFO     | __main__:main:88 - "}) {
    Strings names;
    for (const SeriesListing& series :
         survey_log(fmt::format("{0}val_loss: 0.5\n{0}val_loss: 0.4\n", prefix)))
      names.push_back(series.name);
    EXPECT_EQ(names, Strings{"val_loss"}) << prefix;
  }
}

}  // namespace
}  // namespace assay
