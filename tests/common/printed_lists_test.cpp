// Lines that give several numbers in a row, and names that stand apart from their values.
#include <gmock/gmock.h>

#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::expect_doubt;
using test::Scan;

TEST(Lists, NamesPairWithNumbersInOrder) {
  for (const char* line : {"loss, acc, f1: 0.5 0.25 0.75", "f1, acc, loss:\t0.75\t0.25\t0.5",
                           "Epoch 1 [acc, loss]: [0.25, 0.5], 0", "loss/acc: 0.5/0.25",
                           "acc/loss = 0.25/0.5", "epoch 1 train loss/acc: 0.5/0.25 lr 0.1"})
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

}  // namespace
}  // namespace assay
