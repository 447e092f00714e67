// Lines that give several numbers in a row, and names that stand apart from their values.
#include <gmock/gmock.h>

#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::expect_doubt;
using test::Scan;

TEST(Lists, NamesPairWithNumbersInOrder) {
  for (const char* line :
       {"loss, acc, f1: 0.5 0.25 0.75", "f1, acc, loss:\t0.75\t0.25\t0.5",
        "Epoch 1 [acc, loss]: [0.25, 0.5], 0", "loss/acc: 0.5/0.25", "acc/loss = 0.25/0.5",
        "Val: f1/acc/loss 0.75/0.25/0.5.", "epoch 1 train loss/acc: 0.5/0.25 lr 0.1"})
    expect_clear({{"loss", line, "1:0.5"}, {"acc", line, "1:0.25"}});
}

TEST(Lists, AWordForEachNumberSaysWhichIsMeant) {
  for (const char* line : {"train/val loss: 0.25/0.5", "val/train loss: 0.5/0.25",
                           "loss (train/val): 0.25/0.5", "train loss/val loss: 0.25/0.5",
                           "loss cur/min: 0.5/0.25", "loss: {'train': 0.25, 'val': 0.5}"})
    expect_clear({{"loss", line, "1:0.5"}});
  expect_doubt({{"loss", "gen/dis loss: 0.5/0.25", "1:0.5"},
                {"recall", "test set, recall: [0.5, 0.25]", "1:0.5"}});
}

TEST(Lists, TheDoubtAboutOneGivesASettingForItsOtherNumber) {
  const std::string log = "epoch 1 recall=[0.1, 0.3]\nepoch 2 recall=[0.2, 0.4]\n";
  EXPECT_THAT(Scan(test::spec_of("recall")).feed(log).finish().warnings(),
              testing::AllOf(testing::HasSubstr("could mean 0.2 or 0.4 in"),
                             testing::HasSubstr("other, set `metrics.lines: {recall: '#]'}`")));
  test::expect_curves({{log, "recall 1:0.3 2:0.4"}}, test::spec_of("recall", {"#]"}));
}

TEST(Lists, TheDetailsAfterABleuScoreAreNone) {
  expect_clear({{"BLEU", "BLEU = 7.56 41.8/16.6/5.9/2.4 (BP = 0.760)", "1:7.56"}});
}

TEST(Lists, OneThatGrowsGivesItsLastNumber) {
  expect_clear(
      {{"acc", "acc: [0.5]\nacc: [0.5, 0.6]\nacc: [0.5, 0.6, 0.7]\nacc: [0.5, 0.6, 0.7, 0.8]\n",
        "1:0.5 2:0.6 3:0.7 4:0.8"}});
}

TEST(Names, ASplitThatOpensTheLineHoldsForEachName) {
  const std::string log = "train Loss: 0.9 Acc: 0.8\nval Loss: 0.7 Acc: 0.6\nBest val Acc: 0.6\n";
  expect_clear({{"val Acc", log, "1:0.6"}, {"val_Acc", log, "1:0.6"}, {"train Acc", log, "1:0.8"}});
  test::expect_curves(
      {{"val acc 0.5 train loss 0.3\n", ""}, {"epoch 1 val acc 0.5 loss 0.3\n", ""}},
      test::spec_of("val loss"));
}

TEST(Names, AValueMayStandOnTheNextLineOrBeforeABar) {
  expect_clear({{"acc", "Test acc:\n0.5\nTest acc:\n0.75\n", "1:0.5 2:0.75"},
                {"mAP", "~~ mAP of all ~~\n=29.5\n", "1:29.5"},
                {"acc", "Epoch 2/9 => acc 33.5:  11%|#   | 1/9 [00:01<00:08]\n", "2:33.5"},
                {"acc", "acc epoch [3 / 20]: 92.5\n", "3:92.5"}});
  test::expect_curves({{"Computing loss\n0.5\n", ""}, {"val_loss:\n0.5\n", ""}});
}

TEST(Names, ACheckpointsMessageIsABestSoFar) {
  for (const char* message :
       {"'val_loss' reached 0.5 (best 0.5), saving model",
        "val_loss improved from inf to 0.5, saving", "val_loss decreased (0.7 --> 0.5). Saving",
        "Metric val_loss improved. New best score: 0.5"}) {
    expect_doubt({{"val_loss", message, "1:0.5"}});
    expect_clear(
        {{"val_loss", fmt::format("{}\nval_loss=0.51\nval_loss=0.7\n", message), "1:0.51 2:0.7"}});
  }
}

TEST(Names, AValueMayStandBeforeItsNameOrInBracketsOrInWideCharacters) {
  std::string wide;
  for (const char c : std::string_view("step 4 loss 0.5 \n")) wide += {c, '\0'};
  expect_clear(
      {{"hits", "epoch 1: 0.9 error, 94.5% hits\nepoch 2: 0.8 error, 96.5% hits\n",
        "1:94.5 2:96.5"},
       {"MAE", "epoch 1 MAE (0.5) RMSE (0.7)\nepoch 2 MAE (0.4) RMSE (0.6)\n", "1:0.5 2:0.4"},
       {"loss", wide, "4:0.5"}});
  expect_doubt({{"errors", "epoch 1 errors: 0.5 0.7\nepoch 2 errors: 0.4 0.6\n", "1:0.5 2:0.4"}});
}

TEST(Names, ARangeOfOverlapsInAHeadingIsNoValue) {
  const std::string header =
      "     Class    Images         P     mAP@.5 mAP@.5:.95: 100% 4/4 [00:01<00:00]\n";
  const std::string log = header + "       all       128      0.67       0.64       0.42\n" +
                          header + "       all       128      0.69       0.66       0.44\n";
  expect_clear({{"mAP@.5", log, "1:0.64 2:0.66"},
                {"mAP@.5:.95", log, "1:0.42 2:0.44"},
                {"mAP@0.5", "mAP@0.5:0.95: 0.42 mAP@0.5:0.953\n", "1:0.953"}});
}

TEST(Names, ANameAndItsValueMayBeCellsOfOneLine) {
  expect_clear({{"loss", "acc,0.5\nloss,0.7\nacc,0.6\nloss,0.4\n", "1:0.7 2:0.4"}});
}

TEST(Names, AValueMayStandInAListOfItsOwn) {
  expect_clear(
      {{"dice", "Epoch 0\nmean dice [0.5]\nEpoch 1\nmean dice [np.float32(0.6)]\n", "0:0.5 1:0.6"},
       {"loss", "loss [1/2] is next\nloss=0.5\n", "1:0.5"},
       {"recall", "epoch 1 recall=[0.1, 0.3] ndcg=[0.2, 0.3]\n", "1:0.1"}});
  expect_doubt({{"dice", "Epoch 1\ndice [np.float32(0.6), np.float32(0.1)]\n", "1:0.6"}});
}

TEST(Names, ValuesAndStepsMayStandInBraces) {
  expect_clear(
      {{"loss", "loss: {0.1: 3}\nepoch: {4/9}, loss : {1.5}\nepoch: {5/9}, loss : {1.25}\n",
        "4:1.5 5:1.25"}});
}

TEST(Names, ArrowsUnitsAndAByteOrderMarkHideNothing) {
  expect_clear({{"error", "error------> 0.5\nerror ===> 0.25\n", "1:0.5 2:0.25"},
                {"Acc", "Epoch    Acc     Time\n1        0.5     0.55    s\n", "1:0.5"},
                {"acc",
                 "\xef\xbb\xbf"
                 "E  1/9 acc:0.1\nE  2/9 acc:0.2\nE  3/9 acc:0.3\n",
                 "1:0.1 2:0.2 3:0.3"}});
}

}  // namespace
}  // namespace assay
