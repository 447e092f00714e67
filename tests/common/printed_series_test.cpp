// Logs with several series of one name, and the rules that select one.
#include <gmock/gmock.h>

#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::expect_doubt;
using test::Scan;
using testing::HasSubstr;

TEST(Series, ValidationIsPreferredWhereverTheLineSaysSo) {
  const auto two_epochs = [](const char* form) {
    return fmt::format(fmt::runtime(form), 1, 0.9, 0.5) +
           fmt::format(fmt::runtime(form), 2, 0.8, 0.4);
  };
  for (const char* form :
       {"epoch {0} train loss: {1}\nepoch {0} val loss: {2}\n",
        "epoch {0} val loss {2} train loss {1}\n",
        "Epoch {0}/2\n-----\ntrain Loss: 1 loss: {1}\nval Loss: 1 loss: {2}\n",
        "Epoch {0} | Train acc: 0.1, loss: {1} | Valid acc: 0.1, loss: {2}\n",
        "[train] epoch={0} loss={1}\n[dev] epoch={0} loss={2}\n",
        "{{'epoch': {0}, 'loss': {1}, 'split': 'train'}}\n{{'epoch': {0}, 'loss': {2}, 'split': "
        "'val'}}\n",
        "epoch {0} loss: {1}\nepoch {0} loss: {2} (validation)\n",
        "epoch {0} loss (train): {1} loss (val): {2}\n",
        "Epoch {0}\nTraining\nloss: {1}\nValidation\nloss: {2}\n",
        "[train.py:5] epoch {0} loss={1}\n[train.py:9] epoch {0} eval loss={2}\n",
        "| epoch {0} | 200/300 batches | loss {1} | ppl 3.1\n| end of epoch {0} | time: 5.1s | "
        "valid loss {2}\n",
        "Train Epoch: {0} [0/600 (0%)]\tloss: {1}\n\nTest set: Average loss: {2}, Accuracy: 9/10 "
        "(90%)\n",
        "Epoch {0}\nloss: {1}  [ 64/600]\nloss: {1}  [128/600]\nTest Error: \n Accuracy: 71.2%, "
        "Avg loss: {2} \n",
        "Epoch(train) [{0}][5/8] loss: {1}\nEpoch(val) [{0}][9/9] loss: {2}\n",
        "epoch {0}\nsplit   loss   acc\ntrain   {1}    0.1\nvalid   {2}    0.2\n"})
    expect_clear({{"loss", two_epochs(form), "1:0.5 2:0.4"}});
}

TEST(Series, ABestSoFarIsNoReport) {
  for (const char* record :
       {" (best val_loss: 0.3)", "\nBest val_loss so far: 0.3", "\nBest epoch 1, val_loss=0.3",
        " | lowest val_loss 0.3", "\nBest acc: 0.9, val_loss: 0.3"})
    expect_clear(
        {{"val_loss", fmt::format("epoch 1 val_loss: 0.3{0}\nepoch 2 val_loss: 0.9{0}\n", record),
          "1:0.3 2:0.9"}});
  expect_clear({{"val_loss", "best val_loss: inf\nepoch 1 best_acc=0.9 val_loss=0.5\n", "1:0.5"},
                {"val_loss", "epoch 1 | best acc 0.9 | val_loss 0.5\n", "1:0.5"},
                {"loss", "epoch 1 loss=0.5\nepoch 2 new best loss=0.4\nepoch 3 loss=0.6\n",
                 "1:0.5 2:0.4 3:0.6"}});
  expect_doubt({{"val_loss", "best val_loss: inf\nbest val_loss: 0.3\n", "1:0.3"}});
}

TEST(Series, AMeanIsPreferredToABatch) {
  expect_clear(
      {{"loss",
        "epoch 1 [1/2] loss=9\nepoch 1 loss=5\nepoch 2 [1/2] loss=8\nepoch 2 loss=4\nepoch 3 [1/2] "
        "loss=7\n",
        "1:5 2:4"},
       {"loss",
        "iter 1 loss=9\niter 2 loss=8\navg loss=5\niter 3 loss=7\niter 4 loss=7\navg loss=4\n",
        "2:5 4:4"},
       {"acc",
        "Epoch: [0][1/9] acc 1.0 (1.0)\nTest: [1/9] acc 9.0 (9.0)\nTest: [6/9] acc 1.0 (5.0)\n * "
        "acc 4.5\n"
        "Epoch: [1][1/9] acc 1.0 (1.0)\nTest: [1/9] acc 8.0 (8.0)\nTest: [6/9] acc 2.0 (6.0)\n * "
        "acc 6.5\n",
        "0:4.5 1:6.5"},
       {"acc",
        "Val: [0/2] acc 9.0 (9.0)\nVal: [1/2] acc 1.0 (5.0)\nVal: [0/2] acc 8.0 (8.0)\nVal: [1/2] "
        "acc 4.0 (6.0)\n",
        "1:5 2:6"}});
  expect_doubt(
      {{"acc", "epoch 1\nval [1/2] acc 9.0\nval [2/2] acc 5.0\nepoch 2\nval [1/2] acc 1.0\n",
        "1:5 2:1"},
       {"acc", "epoch 1 acc 0.9 (0.8)\n", "1:0.9"}});
}

TEST(Series, ARunningMeanThatIsCutShortIsNoResult) {
  EXPECT_EQ(Scan().feed("Test: [1/9] loss 9.0 (9.0)\n").finish(false).text(), "");
}

TEST(Series, ChecksThatKnowNoWordsRaiseADoubt) {
  expect_doubt(
      {{"loss", "loss=7\nloss=7\nloss=7\nloss=7\n", "1:7 2:7 3:7 4:7"},
       {"loss", "loss=0.5\nloss=0.4\nloss=0.3\nloss=100\n", "1:0.5 2:0.4 3:0.3 4:100"},
       {"loss", "loss: 0.9\nloss: 0.8\nloss: 0.7.5\n", "1:0.9 2:0.8"},
       {"loss", "loss: 1\nloss: 0,9\nloss: 0,8\nloss: 0,7\nloss: 0,6\n", "1:1"},
       {"recall", "epoch 1 recall=[0.1, 0.3]\nepoch 2 recall=[0.2, 0.4]\n", "1:0.1 2:0.2"}});
}

TEST(Series, EquallyLikelyOnesAreInDoubt) {
  expect_doubt(
      {{"loss", "epoch 1 D loss: 5 G loss: 1\nepoch 2 D loss: 4 G loss: 2\n", "1:5 2:4"},
       {"acc", "cifar acc=0.9\nsvhn acc=0.5\n", "1:0.9"},
       {"l1", "[1] valid_0's l1: 5 valid_1's l1: 1\n[2] valid_0's l1: 4 valid_1's l1: 2\n",
        "1:5 2:4"},
       {"acc", "Epoch 1\nacc 70.5\nacc 30.5\nEpoch 2\nacc 75.5\nacc 35.5\n", "1:30.5 2:35.5"}});
}

TEST(Series, TheSettingThatADoubtGivesSettlesIt) {
  const std::string log = "epoch 1 D loss: 5 G loss: 1\nepoch 2 D loss: 4 G loss: 2\n";
  EXPECT_THAT(Scan().feed(log).finish().warnings(), HasSubstr("`metrics.lines: {loss: 'G loss'}`"));
  Scan scan(test::spec_of("loss", {"G loss"}));
  EXPECT_EQ(scan.feed(log).finish().text(), "loss 1:1 2:2");
  EXPECT_EQ(scan.warnings(), "");
  test::expect_curves({{"Train: loss=9\nTest: loss=5\nVal: loss=7\n", "loss 1:5"},
                       {"Train: (loss = 9) Test: (loss = 5)\n", "loss 1:5"},
                       {"Test: best loss=5\n", "loss 1:5"}},
                      test::spec_of("loss", {"Test:"}));
}

TEST(Series, AStudysChoiceKeepsLesserOnesOutFromTheStart) {
  Scan first;
  first.feed("epoch 1 train loss=9\nepoch 1 val loss=5\n").finish();
  SeriesChoice pinned = first.reader.proposals().at(0);
  pinned.basis = SeriesChoice::Basis::Pinned;
  Scan later(test::kLoss, {.choices = {pinned}});
  EXPECT_EQ(later.feed("epoch 1 train loss=9\n").finish().text(), "");
  EXPECT_THAT(later.reader.advice_on("loss"),
              HasSubstr("only in lines like `epoch 1 train loss=9`"));
}

TEST(Series, TheirNumberIsBounded) {
  Scan scan;
  for (int index = 1; index <= 500; ++index)
    scan.feed(fmt::format("{} step {} loss=1\n", std::string(index % 190 + 1, 'x'), index));
  EXPECT_EQ(scan.finish().curves["loss"].size(), 500U);
}

TEST(Rules, EachPartIsAppliedAsItIsStated) {
  const std::string log =
      "Round 1\nA:\nloss 5.0 (6.0)\nB:\nloss 3.0 (4.0)\nseen 10 rows\n"
      "Round 2\nA:\nloss 2.0 (2.5)\nB:\nloss 1.0 (1.5)\nseen 20 rows\n";
  for (auto [rule, curve] : std::vector<std::pair<ReadingRule, std::string>>{
           {{}, "1:5 1:3 2:2 2:1"},
           {{.below = "B:"}, "1:3 2:1"},
           {{.except = "A:"}, "1:3 2:1"},
           {{.step = "round", .after = "seen # rows"}, "2:2 2:1"},
           {{.step = "round", .until = "seen # rows"}, "1:5 1:3"},
           {{.nth = 1, .takes_brackets = true}, "1:6 2:2.5"},
           {{.nth = 2, .of = 2, .step = kCountedStep}, "1:3 2:1"},
           {{.takes_last = true, .step = "round"}, "1:3 2:1"},
           {{.below = "A:", .step = "seen # rows", .step_follows = true}, "10:5 20:2"}}) {
    rule.is_exact = true;
    test::expect_curves({{log, ("loss " + curve).c_str()}}, test::spec_of("loss", rule));
  }
  test::expect_curves({{"epoch  AP  AR\n1  0.5  0.7\n", "score 1:0.7"}},
                      test::spec_of("score", {.column = "AR", .is_exact = true}));
}

TEST(Rules, APinnedOneLeavesAStrayLineOutAndNamesItAsARival) {
  SeriesChoice pinned =
      Scan().feed("epoch 1 loss=9\nepoch 2 loss=8\n").finish().reader.proposals().at(0);
  pinned.basis = SeriesChoice::Basis::Pinned;
  Scan later(test::kLoss, {.choices = {pinned}});
  later.feed("epoch 1 loss=7\nepoch 2 loss=6\nStopping: validation loss 0.5 did not improve\n");
  EXPECT_EQ(later.finish().text(), "loss 1:7 2:6");
  EXPECT_THAT(later.warnings(), HasSubstr("`metrics.lines: {loss: ': validation loss'}`"));
}

TEST(Series, AHeadingCountsBehindALoggersDate) {
  std::string log;
  for (const char* digit : {"1", "2", "3"}) {
    for (const auto& [split, whole] : {std::pair{"dev", 7}, {"test", 6}})
      log +=
          fmt::format("2030-01-02 10:00:0{0},5 scoring:{1}\n2030-01-02 10:00:0{0},9 F1: {2}.{0}\n",
                      digit, split, whole);
  }
  expect_clear({{"F1", log, "1:7.1 2:7.2 3:7.3"}});
}

TEST(Series, TheLineThatEndsAnEpochWinsOverThoseWithin) {
  std::string log;
  for (const int epoch : {1, 2})
    log += fmt::format(
        "epoch {0} part 1 AUC 0.{0}1\nepoch {0} part 2 AUC 0.{0}2\nepoch {0} done, AUC 0.{0}5\n",
        epoch);
  expect_clear({{"AUC", log, "1:0.15 2:0.25"}});
}

TEST(Series, AnEpochThatOnlyASchedulerNamesIsNoStep) {
  expect_clear({{"loss",
                 "val loss: 0.9\nval loss: 0.8\nval loss: 0.81\nval loss: 0.82\n"
                 "Epoch 00004: reducing learning rate of group 0\nval loss: 0.7\nval loss: 0.6\n",
                 "1:0.9 2:0.8 3:0.81 4:0.82 5:0.7 6:0.6"}});
}

TEST(Series, PassesOfTwoLengthsThatTakeTurnsAreTwoSeries) {
  std::string log;
  for (const int epoch : {1, 2, 3, 4})
    log += fmt::format(
        "Epoch {0}/4\nstep 10/30 - auc: 0.9{0}\nstep 20/30 - auc: 0.9{0}1\nstep 30/30 - auc: "
        "0.9{0}2\n"
        "Eval begin...\nstep 2/6 - auc: 0.5{0}\nstep 4/6 - auc: 0.6{0}\nstep 6/6 - auc: 0.7{0}\n",
        epoch);
  expect_doubt({{"auc", log, "1:0.71 2:0.72 3:0.73 4:0.74"}});
}

TEST(Series, ASummaryOutlastsThousandsOfRunningMeansInItsWords) {
  std::string log;
  for (const int epoch : {1, 2, 3}) {
    log += fmt::format("Epoch {}\n", epoch);
    for (int batch = 0; batch < 800; ++batch)
      log += fmt::format("Test: [{0}/900]\nAcc 5{1}.5 (5{1}.5)\n", batch, epoch);
    log += fmt::format(" * Acc 6{}.0\n", epoch);
  }
  expect_clear({{"Acc", log, "1:61 2:62 3:63"}});
}

TEST(Series, SourceCodeAboveTheCurveIsNoPartOfIt) {
  expect_clear({{"val_loss",
                 "  val_loss = 0.0\n  print(f'val_loss:{val_loss:.4f}')\nstep:0 val_loss:9.5\n"
                 "step:5 val_loss:4.5\nstep:10 val_loss:3.5\n",
                 "0:9.5 5:4.5 10:3.5"}});
}

TEST(Series, TheStatesOfABarMayRoundOneValueDifferently) {
  std::string log;
  for (const int epoch : {1, 2, 3})
    log += fmt::format(
        "Epoch {0}/3\n6/6 [====] - ETA: 0s - f1: 0.{0}12345\n6/6 [====] - 2s - f1: 0.{0}123\n",
        epoch);
  expect_clear({{"f1", log, "1:0.1123 2:0.2123 3:0.3123"}});
}

TEST(Series, ATimeAfterTheNameIsNoValue) {
  expect_clear({{"acc", "Epoch 1, 0.98 acc after 115.12 seconds\n", "1:0.98"},
                {"loss",
                 "loss = 0.9, step = 1\nloss = 0.8, step = 2\nloss = 0.7, step = 3\n"
                 "Finished evaluation at 2018-06-16-03:38:56\nSaved for step 3: loss = 0.5\n"
                 "loss = 0.6, step = 4\nloss = 0.5, step = 5\nloss = 0.4, step = 6\n"
                 "Finished evaluation at 2018-06-16-03:48:56\nSaved for step 6: loss = 0.3\n",
                 "3:0.5 6:0.3"}});
}

TEST(Series, PlainWordsSettleWhichOfTwoIsMeant) {
  expect_clear({{"dice",
                 "Epoch 1 trained, dice 0.9\nEpoch 1 evaluated, dice 0.5\n"
                 "Epoch 2 trained, dice 0.95\nEpoch 2 evaluated, dice 0.6\n",
                 "1:0.5 2:0.6"},
                {"score", "episode 1 score 5.0 avg score 5.0\nepisode 2 score 9.0 avg score 7.0\n",
                 "1:5 2:9"}});
}

TEST(Series, FoldsOfDifferentLengthsAreOneSeries) {
  std::string log;
  for (const int fold : {4, 5, 6}) {
    for (const int epoch : {0, 1, 2})
      log += fmt::format("Epoch {1}: {0}/{0} {2} val_acc=0.{0}{1}\n", fold, epoch,
                         epoch == 2 ? "slow" : "fast");
  }
  expect_clear({{"val_acc", log, "0:0.4 0:0.5 0:0.6 1:0.41 1:0.51 1:0.61 2:0.42 2:0.52 2:0.62"}});
}

TEST(Series, LinesWithOtherNumbersAtTheSameStepAreAnotherSeries) {
  std::string log;
  for (const int step : {1, 2, 3})
    log += fmt::format("iter {0} loss = 0.{0}\niter {0} lr = 0.1 loss = 0.{0}5\n", step);
  Scan scan(test::spec_of("loss"));
  EXPECT_EQ(std::ranges::count(scan.feed(log).finish().text(), ':'), 3);
  EXPECT_THAT(scan.warnings(), HasSubstr("could mean"));
}

TEST(Series, ALineAfterEachRunOfManySumsThemUp) {
  for (const char* part : {"Batch: {} | val F1: 0.9\n", "Sample: {}, val F1: 0.9\n"}) {
    std::string log;
    for (const int epoch : {1, 2}) {
      for (const int batch : {1, 2, 3, 4}) log += fmt::format(fmt::runtime(part), batch);
      log += fmt::format("Epoch: {0} | overall val F1: 0.{0}\n", epoch);
    }
    expect_clear({{"val F1", log, "1:0.1 2:0.2"}});
  }
}

TEST(Series, TheSummaryOfRunningMeansHasItsMeanInBracketsToo) {
  std::string log;
  for (const int epoch : {1, 2})
    log += fmt::format(
        "Epoch: [{0}] [0/9] loss: 9.0 (9.0)\nEpoch: [{0}] [8/9] loss: 1.0 (0.{0})\n"
        "Averaged stats: loss: 1.0 (0.{0})\n",
        epoch);
  expect_clear({{"loss", log, "1:0.1 2:0.2"}});
}

TEST(Series, TitlesAndTotalsTellLinesInTheSameWordsApart) {
  std::string titled;
  std::string counted;
  for (const int epoch : {1, 2, 3}) {
    titled +=
        fmt::format("Epoch {0}\nBinary results:\nF1: 0.{0}\nSoft results:\nF1: 0.{0}5\n", epoch);
    counted += fmt::format("Epoch {0}\nacc: {0}0/100\nacc: {0}1/200\n", epoch);
  }
  expect_doubt(
      {{"F1", titled, "1:0.15 2:0.25 3:0.35"}, {"acc", counted, "1:0.055 2:0.105 3:0.155"}});
}

TEST(Series, AHeadingCountsAcrossTimes) {
  std::string log;
  for (const int epoch : {1, 2})
    log += fmt::format(
        "TRAIN Epoch {0}\nTime elapsed: 00:01:33\nFinished Epoch {0} F1: 9{0}.5\n"
        "EVAL Epoch {0}\nTime elapsed: 00:00:12\nFinished Epoch {0} F1: 9{0}.0\n",
        epoch);
  expect_clear({{"F1", log, "1:91 2:92"}});
}

TEST(Series, OneThatRepeatsAnotherAfterItsCounterIsNoRival) {
  expect_clear(
      {{"acc", "acc: 0.5\nEpoch 1, acc: 0.5\nacc: 0.6\nEpoch 2, acc: 0.6\n", "1:0.5 2:0.6"}});
}

TEST(Series, LinesThatNameOneEpochAreRivalsWhateverCountsBetweenThem) {
  std::string log;
  for (const int epoch : {1, 2, 3})
    log += fmt::format(
        "step 1\nEpoch {0} Test: HR = 0.{0}\nstep 2\nEpoch {0} Test rare: HR = 0.{0}5\n", epoch);
  expect_doubt({{"HR", log, "1:0.1 2:0.2 3:0.3"}});
}

TEST(Series, ALineThatIsPrintedAgainForANewBestCountsOnce) {
  std::string log;
  for (const int epoch : {1, 2, 3, 4}) {
    const std::string line = fmt::format("[ Valid | 00{0}/100 ] acc = 0.{0}", epoch);
    log +=
        line + "\n" +
        (epoch < 3 ? fmt::format("{} -> best\nBest model found at epoch {}\n", line, epoch) : "");
  }
  expect_clear({{"acc", log, "1:0.1 2:0.2 3:0.3 4:0.4"}});
}

TEST(Series, ValuesThatArePrintedOnlyForARecordAreInDoubt) {
  const std::string records = "epoch 1\nNew best F1: 0.5\nepoch 2\nNew best F1: 0.6\n";
  expect_clear({{"F1", records, "1:0.5 2:0.6"}});
  expect_doubt({{"F1", records + "epoch 3\n", "1:0.5 2:0.6"}});
}

TEST(Series, OneThatHoldsTheValueOfAnothersBestStepIsNoReport) {
  std::string log;
  int epoch = 0;
  for (const auto& [now, kept] : {std::pair{3, 3}, {7, 7}, {5, 7}, {4, 7}, {6, 7}})
    log += fmt::format("epoch {}\nkept ndcg: 0.{}\ncurrent ndcg: 0.{}\n", ++epoch, kept, now);
  expect_clear({{"ndcg", log, "1:0.3 2:0.7 3:0.5 4:0.4 5:0.6"}});
  log.clear();
  for (const auto& [train, val] : {std::pair{3, 3}, {7, 7}, {8, 7}, {9, 7}})
    log += fmt::format("train acc: 0.{} val acc: 0.{}\n", train, val);
  expect_clear({{"acc", log, "1:0.3 2:0.7 3:0.7 4:0.7"}});
}

TEST(Series, AWordBeforeTheSplitMakesAnotherMetric) {
  std::string log;
  for (int round = 1; round <= 3; ++round)
    log += fmt::format("Round {0}\nAveraged Test Accuracy: 0.{0}5\nStd Test Accuracy: 0.0{0}\n",
                       round);
  test::expect_clear(
      {{"Accuracy", log, "1:0.15 2:0.25 3:0.35"}, {"Test Accuracy", log, "1:0.15 2:0.25 3:0.35"}});
}

TEST(Brackets, ARunningMeanIsKnownByHowItMoves) {
  test::expect_clear({{"acc",
                       "acc 90.0 (80.5)\nacc 60.0 (78.5)\nacc 95.0 (79.0)\nacc 65.0 (78.0)\nacc "
                       "99.0 (78.5)\nacc 37.5 (77.5)\n",
                       "1:80.5 2:78.5 3:79 4:78 5:78.5 6:77.5"}});
}

TEST(Brackets, ABestSoFarIsNoRunningMean) {
  test::expect_curves({{"epoch 1 loss 0.5 (0.5)\nepoch 2 loss 0.3 (0.3)\nepoch 3 loss 0.4 (0.3)\n",
                        "loss 1:0.5 2:0.3 3:0.4"}});
}

TEST(Series, ALineThatMarksARecordInThePlaceOfTheUsualOneIsAReport) {
  expect_clear({{"mse",
                 "[BEST!] epoch 1 | mse=0.9\n[BEST!] epoch 2 | mse=0.6\nepoch 3 | mse=0.7\n"
                 "[BEST!] epoch 4 | mse=0.2\nepoch 5 | mse=0.4\n",
                 "1:0.9 2:0.6 3:0.7 4:0.2 5:0.4"}});
}

TEST(Series, ALineBehindOtherOutputIsStillOfItsSeries) {
  std::string log = "{'test_crop': 10, 'name': 'a'}";
  for (int step = 1; step <= 6; ++step) log += fmt::format("iter: {0}, precision: 0.{0}\n", step);
  expect_clear({{"precision", log, "1:0.1 2:0.2 3:0.3 4:0.4 5:0.5 6:0.6"}});
}

TEST(Series, ValuesBelowTheEndOfTrainingAreNoPartOfItsCurve) {
  expect_doubt(
      {{"acc", "acc 0.5\nacc 0.6\nacc 0.7\nFinished training\nacc 0.65\n", "1:0.5 2:0.6 3:0.7"}});
  // So many batches are printed that the excerpt keeps only some of them.
  std::string log;
  for (int batch = 0; batch < 3000; ++batch) {
    if (batch % 1000 == 0) log += fmt::format("Epoch {}\n", batch / 1000);
    log += fmt::format("loss: {}.5\n", 3000 - batch);
  }
  log += "Training is complete\n";
  for (int batch = 0; batch < 20; ++batch) log += fmt::format("loss: 7.{}\n", batch);
  Scan scan;
  EXPECT_THAT(scan.feed(log).finish().text(), testing::EndsWith(" 2:1.5"));
  EXPECT_EQ(scan.reader.proposals().at(0).rule.until, "Training is complete");
  EXPECT_THAT(scan.warnings(), HasSubstr("{text: '^loss', after: 'Training is complete'}"));
}

TEST(Rules, TheLineThatOneBeginsAfterMayBeFarFromAnyValue) {
  std::string log = "epoch 1 loss 9\nFine-tuning\n";
  for (int layer = 0; layer < 20; ++layer) log += "a layer\n";
  test::expect_curves({{log + "epoch 1 loss 5\nepoch 2 loss 4\n", "loss 1:5 2:4"}},
                      test::spec_of("loss", {.is_exact = true, .after = "Fine-tuning"}));
}

TEST(Series, AnEvaluationThatRanAllAlongMayRunOnceMoreAfterTraining) {
  expect_clear({{"acc", "val acc 0.5\nval acc 0.6\nval acc 0.7\nTraining done\nval acc 0.65\n",
                 "1:0.5 2:0.6 3:0.7 4:0.65"}});
}

TEST(Series, AClosingPercentageOfTheLastValueOnlyRepeatsIt) {
  expect_clear(
      {{"Accuracy", "epoch 1 Accuracy: 0.5911\nepoch 2 Accuracy: 0.7694\nFinal Accuracy: 76.94%\n",
        "1:0.5911 2:0.7694"}});
}

TEST(Series, TheFirstBatchOfAShortEvaluationYieldsToItsSummary) {
  std::string log;
  for (int epoch = 1; epoch <= 3; ++epoch)
    log += fmt::format("Train: [{0}/3][0/9] lr 0.1\nTest: [0/5] Acc@1: 9{0}.5\n * Acc@1 7{0}.5\n",
                       epoch);
  expect_clear({{"Acc@1", log, "1:71.5 2:72.5 3:73.5"}});
}

TEST(Series, ALoggersNameIsNoSplitUnlessAnotherLoggerPrintsToo) {
  for (const char* prefix :
       {"2030-01-02 10:00:00,123 - train - INFO - ", "INFO:train:", "(train pid=7) "}) {
    std::string log;
    for (int epoch = 1; epoch <= 3; ++epoch)
      log += fmt::format(
          "{0}Epoch: [{1}][0/9] Prec 5{1}.5 (5{1}.5)\n{0}Test: [0/8] Prec 9{1}.5 (9{1}.5)\n"
          "{0}Test: [5/8] Prec 7{1}.5 (8{1}.5)\n{0} * Prec 8{1}.25\n",
          prefix, epoch);
    expect_clear({{"Prec", log, "1:81.25 2:82.25 3:83.25"}});
  }
  expect_clear({{"loss",
                 "INFO:val:epoch 1 loss 0.5\nINFO:train:epoch 1 loss 0.9\n"
                 "INFO:val:epoch 2 loss 0.4\nINFO:train:epoch 2 loss 0.8\n",
                 "1:0.5 2:0.4"}});
}

TEST(Series, TheBestResultIsNoReportWhateverStandsAboveOrBeforeIt) {
  for (const char* prefix : {"", "[rank0]: ", "I0301 00:02:32.564072 139872 run.py:88] "}) {
    for (const char* ending : {"Best Epoch 2 acc: 0.9", "Best results:\n{0}acc: 0.9"}) {
      const std::string log =
          fmt::format(fmt::runtime(std::string("{0}Epoch 1\n{0}acc: 0.5\n{0}Epoch 2\n{0}acc: "
                                               "0.9\n{0}Epoch 3\n{0}acc: 0.7\n{0}") +
                                   ending + "\n"),
                      prefix);
      expect_clear({{"acc", log, "1:0.5 2:0.9 3:0.7"}});
    }
  }
}

TEST(Series, LinesAboutSavingTheModelNeitherReplaceNorSplitACurve) {
  std::string repeating;
  std::string silent;
  int episode = 0;
  for (int record = 0; const int score : {3, 2, 5, 4, 8, 6, 7}) {
    const bool is_record = score > std::exchange(record, std::max(record, score));
    repeating += fmt::format("episode {} score {}.5\n", ++episode, score);
    if (is_record) repeating += fmt::format("Saving model with score {}.5\n", score);
    silent += fmt::format("score {}.5\n{}", score, is_record ? "Saving best model\n" : "");
  }
  const char* curve = "1:3.5 2:2.5 3:5.5 4:4.5 5:8.5 6:6.5 7:7.5";
  expect_clear({{"score", repeating, curve}, {"score", silent, curve}});
}

TEST(Series, ASettingWithTheMetricsNameIsNoPoint) {
  const std::string curve = "step 10 iou=0.3\nstep 20 iou=0.4\nstep 30 iou=0.5\n";
  for (const char* settings : {"Namespace(epochs=100, iou=0.7)\n", "Overrides:\n  iou=0.7\n"})
    expect_clear({{"iou", settings + curve, "10:0.3 20:0.4 30:0.5"}});
}

TEST(Series, ASecondPhaseOfTrainingGoesOn) {
  expect_clear({{"acc",
                 "epoch 1 acc 0.5\nepoch 2 acc 0.6\nepoch 3 acc 0.7\nWarm-up training done\n"
                 "epoch 4 acc 0.8\n",
                 "1:0.5 2:0.6 3:0.7 4:0.8"}});
}

}  // namespace
}  // namespace assay
