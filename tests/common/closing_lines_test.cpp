// What a script prints after its last step, which must not change its curve.
#include <gmock/gmock.h>

#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::expect_doubt;
using test::Scan;
using testing::HasSubstr;

TEST(Series, ATestScoreNeverReplacesAValidationScore) {
  expect_clear(
      {{"acc", "epoch 1 val acc=0.7\nepoch 2 val acc=0.8\ntest acc=0.6\n", "1:0.7 2:0.8"},
       {"val_acc", "epoch 1 val_acc=0.7\nepoch 2 val_acc=0.8\nTest: val_acc=0.6\n", "1:0.7 2:0.8"},
       {"acc", "epoch 1 acc=0.9\ntest acc=0.6\nepoch 2 acc=1\ntest acc=0.7\n", "1:0.6 2:0.7"}});
  expect_doubt(
      {{"acc", "epoch 1 acc=0.7\nepoch 2 acc=0.8\ntest acc=0.6\n", "1:0.7 2:0.8"},
       {"acc", "epoch 1 acc=0.7\nepoch 2 acc=0.8\nEvaluating on the test set\nacc=0.6\n",
        "1:0.7 2:0.8"},
       {"acc", "epoch 1 train acc=0.7\nepoch 2 train acc=0.8\ntest acc=0.6\n", "2:0.6"},
       {"acc", "epoch 1 val acc=0.7\nepoch 2 val acc=0.8\nfinal acc=0.6\n", "1:0.7 2:0.8"}});
}

TEST(Series, ASummaryOrAnEchoStaysInItsSeries) {
  expect_clear(
      {{"loss", "epoch 1 loss=5\nepoch 2 loss=4\nfinal loss=4\n", "1:5 2:4"},
       {"loss", "epoch 1 loss=5\nepoch 2 loss=4\nTotal loss=9\n", "1:5 2:4"},
       {"loss",
        "loss=0.51234\nSaving a model with loss 0.51\nloss=0.4\nSaving a model with loss 0.40\n",
        "1:0.51234 2:0.4"},
       {"loss", "initial loss=9\nloss=5\nloss=4\n", "1:9 2:5 3:4"},
       {"loss", "epoch 1 warmup loss=5\nepoch 2 loss=4\nepoch 3 loss=3\n", "1:5 2:4 3:3"},
       {"loss", "Mon Jan 31 loss=5\nTue Feb 1 loss=4\n", "1:5 2:4"},
       {"loss", "Loaded the validation set\nepoch 1 loss=5\nValidating\nepoch 2 loss=4\n",
        "1:5 2:4"}});
}

TEST(Series, AClosingLineNeitherReplacesNorErasesTheCurve) {
  expect_doubt(
      {{"loss", "epoch 1 loss=5\nepoch 2 loss=4\nfinal loss=3\n", "1:5 2:4"},
       {"loss", "step 10 loss=5\nstep 20 loss=4\nTraining finished. loss=3\n", "10:5 20:4"},
       {"loss", "step 10 loss=5\nstep 20 loss=4\nloss=3\n", "10:5 20:4"},
       {"loss", "epoch 1 loss=5\nepoch 2 loss=4\nepoch 3 loss=3\nepoch 1 loss=2\n",
        "1:5 2:4 3:3"}});
}

TEST(Series, ALaterPassOrRowDoesNotReplaceTheCurvesEnd) {
  expect_doubt({{"acc", "Epoch 1\n90/90 - acc: 0.8\nEpoch 2\n90/90 - acc: 0.9\n10/10 - acc: 0.5\n",
                 "1:0.8 2:0.9"},
                {"acc", "Epoch 1\n90/90 - acc: 0.8\nEpoch 2\n90/90 - acc: 0.9\nTest acc: 0.5\n",
                 "1:0.8 2:0.9"}});
  expect_clear(
      {{"mAP", "epoch 1\nClass  Images  mAP\nall    90      0.4\nperson 90      0.7\n", "1:0.4"},
       {"loss", "epoch 1 loss 5\nepoch 2 loss 6\nLoading checkpoint of epoch 1 with loss 5\n",
        "1:5 2:6"},
       {"loss", "EPOCH 1 done: loss 9\nDEV : loss 5\nEPOCH 2 done: loss 8\nDEV : loss 4\n",
        "1:5 2:4"},
       {"loss", "pretrain loss=9\npretrain loss=8\nfinetune loss=5\nfinetune loss=4\n",
        "1:9 2:8 3:5 4:4"}});
}

TEST(Series, AClosingLineInOtherWordsOrAtAnEarlierEpochIsNoPartOfTheCurve) {
  const std::string curve = "epoch 1 val bleu: 3.5\nepoch 2 val bleu: 5.5\nepoch 3 val bleu: 5.1\n";
  expect_clear({{"bleu", curve + "beam search val bleu: 6.2\n", "1:3.5 2:5.5 3:5.1"}});
  expect_doubt({{"bleu", curve + "{'val bleu': 5.52, 'epoch': 2}\n", "1:3.5 2:5.5 3:5.1"}});
}

TEST(Series, TheMeanOfFoldsIsTheResultAndNotTheLastFold) {
  expect_clear(
      {{"accuracy",
        "Fold 1 accuracy: 0.9\nFold 2 accuracy: 0.8\nFold 3 accuracy: 0.4\nAverage accuracy: 0.7\n",
        "1:0.7"}});
}

TEST(Series, AClosingEvaluationIsNoPartOfTheCurve) {
  std::string log;
  for (const int epoch : {1, 2, 3, 4})
    log += fmt::format("{{'eval_f1': 0.{0}, 'epoch': {0}}}\n", epoch);
  const char* const curve = "1:0.1 2:0.2 3:0.3 4:0.4";
  expect_clear(
      {{"eval_f1", log + "Output(global_step=9)\nresults= {'eval_f1': 0.4, 'epoch': 4}\n", curve},
       {"eval_f1", log + "{'eval_f1': 0.35, 'epoch': 0}\n", curve}});
}

TEST(Series, ASingleLineDoesNotSilentlyOutweighTheTraining) {
  const std::string steps = "step 10 loss 5.5\nstep 20 loss 4.5\nstep 30 loss 3.5\n";
  expect_doubt({{"loss", "step 0: val loss 9.5\n" + steps, "0:9.5"}});
  EXPECT_EQ(Scan().feed(steps + "Target loss 3.6 reached at step 30\n").finish().text(),
            "loss 10:5.5 20:4.5 30:3.5");
}

TEST(Series, AClosingTestInTheCurvesOwnWordsIsLeftOut) {
  expect_clear({{"acc",
                 "val acc 0.5\nval acc 0.6\nval acc 0.7\nval acc 0.8\nReloading the best "
                 "weights\nval acc 0.75\n",
                 "1:0.5 2:0.6 3:0.7 4:0.8"}});
}

TEST(Series, AClosingEvaluationInTheLastEpochIsLeftOutWhateverItsLinesSay) {
  std::string starred;
  std::string bars;
  std::string trainer;
  for (const int epoch : {1, 2, 3, 4}) {
    starred += fmt::format("Epoch {0}\nbatch 5\n * val MAE 0.{0}\nbatch 0\n", epoch);
    bars += fmt::format("Epoch {0}\n\rvalid: 100%|##| 9/9 [00:01<00:00, iou - 0.{0}]\n", epoch);
    trainer += fmt::format("{{'eval_f1': 0.{0}, 'epoch': {0}}}\n", epoch);
  }
  const char* const curve = "1:0.1 2:0.2 3:0.3 4:0.4";
  expect_doubt(
      {{"MAE", starred + "batch 9\n ** val MAE 0.9\n", curve},
       {"iou", bars + "\rvalid: 100%|##| 20/20 [00:01<00:00, iou - 0.9]\n", curve},
       {"MAE", starred + "Best results were at epoch 2\nbatch 9\n * val MAE 0.9\n", curve}});
  expect_clear(
      {{"eval_f1", trainer + "*** eval metrics ***\n epoch = 3.0\n eval_f1 = 0.3\n", curve}});
}

TEST(Series, TheRowOfAReportIsInDoubtBesideManyEpochs) {
  std::string log;
  for (int epoch = 1; epoch <= 90; ++epoch)
    log += fmt::format("Epoch {}\n1/2 - accuracy: 0.5\n2/2 - accuracy: 0.{}\n{}", epoch, epoch + 10,
                       epoch % 45 == 0 ? fmt::format("  accuracy  0.{}  2960\n", epoch) : "");
  EXPECT_THAT(Scan(test::spec_of("accuracy")).feed(log).finish().warnings(),
              HasSubstr("could mean"));
}

TEST(Series, ALaterLineThatCouldBeTheResultIsInDoubt) {
  std::string steps;
  for (const int epoch : {1, 2}) {
    for (const int step : {1, 2, 3})
      steps += fmt::format("epoch={} step={} val_loss=0.{}\n", epoch, 3 * epoch + step, step);
    steps += fmt::format("end={0} val_loss=0.{0}5\n", epoch);
  }
  expect_doubt(
      {{"val_loss", steps, "4:0.1 5:0.2 6:0.3 7:0.1 8:0.2 9:0.3"},
       {"reward",
        "test episode 0: reward = 9.0\ntest episode 1: reward = 5.0\naverage reward = 7.0\n",
        "0:9 1:5"}});
}

TEST(Series, ACheckpointThatIsEvaluatedAgainIsNoPointOfACurveWithoutSteps) {
  const std::string curve = "val acc: 0.51\nval acc: 0.74\nval acc: 0.62\nval acc: 0.63\n";
  expect_clear(
      {{"acc", curve + "Restored the checkpoint\nval acc: 0.74\n", "1:0.51 2:0.74 3:0.62 4:0.63"},
       {"acc", curve + "val acc: 0.74\n", "1:0.51 2:0.74 3:0.62 4:0.63 5:0.74"},
       {"acc", curve + "Loading more data\nval acc: 0.7\n", "1:0.51 2:0.74 3:0.62 4:0.63 5:0.7"}});
}

TEST(Series, AClosingValueThatACoarseCurveHasByChanceIsInDoubt) {
  std::string log;
  for (int epoch = 0; const int digit : {5, 6, 5, 6, 8, 6, 5, 7})
    log += fmt::format("epoch {} acc=0.{}\n", ++epoch, digit);
  const char* curve = "1:0.5 2:0.6 3:0.5 4:0.6 5:0.8 6:0.6 7:0.5 8:0.7";
  expect_doubt({{"acc", log + "final acc=0.6\n", curve}});
  expect_clear({{"acc", log + "final acc=0.8\n", curve}, {"acc", log + "final acc=0.7\n", curve}});
}

TEST(ClosingLines, TwoInTheCurvesWordsAreLeftOutByWhatTheirHeadingsShare) {
  std::string log;
  for (int epoch = 1; epoch <= 4; ++epoch)
    log += fmt::format("[Metrics] AUC: 0.{0}5\n*** Epoch={0} end ***\n", epoch);
  log +=
      "*** Validation evaluation ***\n[Metrics] AUC: 0.35\n*** Test evaluation ***\nLoading "
      "data\n[Metrics] AUC: 0.33\n";
  test::expect_curves({{log, "AUC 1:0.15 2:0.25 3:0.35 4:0.45"}}, test::spec_of("AUC"));
}

TEST(ClosingLines, AnEvaluationStandsForTheLossOfSingleSteps) {
  test::expect_clear(
      {{"loss", "step 10 loss 0.9\nstep 20 loss 0.7\nstep 30 loss 0.8\ntest loss 0.75\n",
        "30:0.75"}});
}

TEST(ClosingLines, AnEvaluationDoesNotReplaceTheCurveOfALoopWithoutEpochs) {
  test::expect_doubt({{"Reward",
                       "Episode 10 | Reward: 1.5\nEpisode 20 | Reward: 2.5\nEpisode 30 | Reward: "
                       "3.5\nEVALUATION RESULTS\nAverage Reward: 2.75\n",
                       "10:1.5 20:2.5 30:3.5"},
                      {"RMSE",
                       "Iteration 1/3, RMSE: 0.85\nIteration 2/3, RMSE: 0.79\nIteration 3/3, RMSE: "
                       "0.76\nFinal RMSE on test set: 1.07\n",
                       "1:0.85 2:0.79 3:0.76"}});
}

}  // namespace
}  // namespace assay
