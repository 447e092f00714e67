// The counters that measure a printed series.
#include "tests/common/read_logs.hpp"

namespace assay {
namespace {

using test::expect_clear;
using test::Scan;

TEST(Steps, TheUsualWordsAndShapesAreKnown) {
  for (const char* form :
       {"iter {}: loss=5\n", "global_step={}, loss=5\n", "num_timesteps={}\nloss=5\n",
        "[{}]\tloss:5\n", "{}:\tloss: 5\n", "Epoch(val) [{}][9/9] loss: 5\n",
        "Iteration {}, loss = 5\n", "Round {} loss=5\n", "[{}, 2000] loss: 5\n",
        "[{}/90][5/9] loss: 5\n", "{{'train/epoch': {}, 'loss': 5}}\n", "Episode {}\tloss: 5\n",
        "Total num frames: {}\nloss: 5\n"})
    expect_clear(
        {{"loss", fmt::format(fmt::runtime(form), 30) + fmt::format(fmt::runtime(form), 60),
          "30:5 60:5"}});
}

TEST(Steps, AWordWhoseNumberNeverAdvancesIsNoStep) {
  expect_clear({{"loss", "epoch 0 step 100 loss=5\nepoch 0 step 200 loss=4\n", "100:5 200:4"},
                {"loss", "epoch=100\nstep 10 loss=5\nstep 20 loss=4\n", "10:5 20:4"},
                {"loss", "Step 2: training\nloss=5\nloss=4\n", "1:5 2:4"},
                {"loss", "0: loss=5\n0: loss=4\n", "1:5 2:4"},
                {"loss", "\repoch 0 step 1 loss=5\repoch 0 step 2 loss=4\repoch 0 step 3 loss=4\n",
                 "1:5 2:4 3:4"}});
}

TEST(Steps, NoPointIsDroppedForSharingAnEpoch) {
  expect_clear(
      {{"loss", "epoch 0 step 100 loss=5\nepoch 0 step 200 loss=4\nepoch 1 step 300 loss=3\n",
        "100:5 200:4 300:3"},
       {"loss", "epoch 0 step 1 loss=5\nepoch 0 step 2 loss=4\nepoch 1 step 1 loss=3\n",
        "0:5 0:4 1:3"}});
}

TEST(Steps, OneThatIsPrintedAfterItsValueIsFound) {
  expect_clear(
      {{"loss", "loss=5\nepoch 1 done\nloss=4\nepoch 2 done\n", "1:5 2:4"},
       {"loss", "loss: 5\ntimesteps_total: 40\n\nloss: 4\ntimesteps_total: 80\n", "40:5 80:4"},
       {"loss", "loss=9\nEpoch 1\nloss=5\nEpoch 2\nloss=4\n", "0:9 1:5 2:4"}});
}

TEST(Steps, AResumedRunGoesOnCountingAndARestartedOneDoesNot) {
  for (const bool resumes : {true, false}) {
    Scan scan(test::kLoss, {.continues = true, .resumes = resumes, .last_steps = {{"loss", 2}}});
    scan.curves["loss"] = {{1, 9}, {2, 8}};
    EXPECT_EQ(scan.feed("loss=5\nloss=4\n").text(),
              resumes ? "loss 1:9 2:8 3:5 4:4" : "loss 1:5 2:4");
  }
}

TEST(Steps, ALoopThatEvaluatesFirstPrintsEachStepAfterItsEvaluation) {
  std::string log;
  for (int step = 0; step <= 6; ++step)
    log += (step % 3 == 0 ? fmt::format("val loss: 0.{}\n", 9 - step) : "") +
           fmt::format("step {} | lr 0.1\n", step);
  expect_clear({{"val loss", log, "0:0.9 3:0.6 6:0.3"}});
}

TEST(Steps, TheCounterThatOpensTheLineIsPreferred) {
  expect_clear(
      {{"score", "episode 0 score 1.5 timesteps: 90\nepisode 1 score 2.5 timesteps: 200\n",
        "0:1.5 1:2.5"},
       {"score",
        "Ep.: 0, steps: 90, score 1.5\nEp.: 1, steps: 200, score 2.5\nEp.: 2, steps: 270, score "
        "3.5\n",
        "0:1.5 1:2.5 2:3.5"},
       {"acc", "---0---\nacc 0.5\n---1---\nacc 0.6\n---2---\nacc 0.7\n", "0:0.5 1:0.6 2:0.7"},
       {"acc", "[1, 100] acc: 0.1\n[1, 200] acc: 0.2\n[2, 100] acc: 0.3\n[2, 200] acc: 0.4\n",
        "1:0.1 1:0.2 2:0.3 2:0.4"}});
}

TEST(Steps, ANumberThatWouldMergeEpochsIsNoStep) {
  std::string log;
  for (const int fold : {4, 5, 6}) {
    for (const int epoch : {0, 1, 2})
      log += fmt::format(
          "\rEpoch {1}: 50%|#| 1/2 [0:01<0:01, v_num={0}, acc=0.0]"
          "\rEpoch {1}: 100%|##| 2/2 [0:02<0:00, v_num={0}, acc=0.{0}{1}]"
          "\rEpoch {1}: 0%| | 0/2 [0:00<?, ?it/s, v_num={0}, acc=0.{0}{1}]",
          fold, epoch);
    log += "\n";
  }
  expect_clear({{"acc", log, "0:0.4 0:0.5 0:0.6 1:0.41 1:0.51 1:0.61 2:0.42 2:0.52 2:0.62"}});
}

TEST(Steps, OneThatStartsAgainAfterThousandsOfLinesIsNoStep) {
  Scan scan;
  for (const int epoch : {0, 1, 2}) {
    for (int step = 1; step <= (epoch < 2 ? 2500 : 900); ++step)
      scan.feed(fmt::format("epoch {}, step {}, loss = 0.{}\n", epoch, step, step));
  }
  EXPECT_EQ(scan.finish().reader.proposals().at(0).rule.step, "epoch");
}

TEST(Steps, EachFoldCountsAnew) {
  expect_clear(
      {{"auc", "[0] auc:0.1\n[50] auc:0.2\n[70] auc:0.3\n[0] auc:0.4\n[50] auc:0.5\n[60] auc:0.6\n",
        "0:0.1 0:0.4 50:0.2 50:0.5 60:0.6 70:0.3"},
       {"rse",
        "| end of epoch 1 | rse 0.1\n| end of epoch 2 | rse 0.2\n| end of epoch 1 | rse 0.3\n| end "
        "of epoch 2 | rse 0.4\n",
        "1:0.1 1:0.3 2:0.2 2:0.4"}});
}

TEST(Steps, ANumberThatOpensTheLineCountsHoweverItRises) {
  for (const char* form : {"{}/900 loss: 0.{}\n", "[12:00:01] [{}] loss: 0.{}\n",
                           "{}) loss: 0.{}\n", "Total T: 7 Episode Num: {} loss: 0.{}\n"}) {
    std::string log = "layers enabled at step: 3\n";
    for (const int step : {1, 2, 50, 61}) log += fmt::format(fmt::runtime(form), step, step);
    expect_clear({{"loss", log, "1:0.1 2:0.2 50:0.5 61:0.61"}});
  }
  expect_clear(
      {{"test", "0: test: 0.1\n9: test: 0.2\n0: test: 0.3\n9: test: 0.4\n",
        "0:0.1 0:0.3 9:0.2 9:0.4"},
       {"acc", "[000-003] acc=0.1\n[001-003] acc=0.2\n[002-003] acc=0.3\n", "0:0.1 1:0.2 2:0.3"}});
}

TEST(Steps, AResultAfterACountersWordIsNoStep) {
  expect_clear(
      {{"val acc",
        "Start of epoch 0\nacc over epoch: 0.7\nval acc: 0.5\n"
        "Start of epoch 1\nacc over epoch: 0.8\nval acc: 0.6\n",
        "0:0.5 1:0.6"},
       {"Loss", "Loss after 0 steps: 2.5\nLoss after 10 steps: 1.5\nLoss after 20 steps: 0.5\n",
        "0:2.5 10:1.5 20:0.5"}});
}

TEST(Steps, OneOnTheValuesOwnLineIsUpToDate) {
  expect_clear({{"reward",
                 "| total_timesteps | 80 |\nEval num_timesteps=100, reward=1.5\n"
                 "| total_timesteps | 160 |\nEval num_timesteps=200, reward=2.5\n",
                 "100:1.5 200:2.5"}});
}

// A loop over the epochs may have a bar of its own, which shows each result until the next.
TEST(Steps, ASingleBarCountsByItsPosition) {
  const auto bar = [](const char* description, const char* name) {
    std::string log;
    for (const int done : {0, 1, 2}) {
      for (const int shown : {done, done + 1})
        log += fmt::format("\r{}{}%|#| {}/3 [00:01<00:01, {}=0.{}]", description, 33 * shown, shown,
                           name, done + 5);
    }
    return log + "\n";
  };
  expect_clear({{"val_acc", bar("", "val_acc"), "1:0.5 2:0.6 3:0.7"},
                {"loss", bar("", "loss") + bar("", "loss"), "1:0.7 2:0.7"}});
  EXPECT_EQ(Scan(test::spec_of("acc")).feed(bar("Testing: ", "acc")).finish().text(), "acc 1:0.7");
  // While it runs, it could as well be over the batches of a first epoch.
  EXPECT_EQ(Scan().feed(bar("", "loss")).text(), "");
}

TEST(Steps, AWordForNumberMayFollowTheCounter) {
  for (const char* word : {"Number", "num:", "No.", "no:"})
    expect_clear(
        {{"loss", fmt::format("Epoch {0} 0004\nloss: 0.5\nEpoch {0} 0006\nloss: 0.4\n", word),
          "4:0.5 6:0.4"}});
}

TEST(Steps, AValueBehindTheEmptyBarOfTheNextEpochIsOfTheEpochBefore) {
  std::string log;
  for (const int epoch : {1, 2, 3, 4}) {
    log += fmt::format("\repoch: {}/4:   0%|    | 0/90 [00:00<?, ?it/s]", epoch);
    if (epoch > 1) log += fmt::format("eval psnr: 2{}.5\n", epoch - 1);
    log += fmt::format("\repoch: {}/4: 100%|####| 90/90 [00:37<00:00, 5.4it/s]\n", epoch);
  }
  expect_clear({{"psnr", log + "eval psnr: 24.5\n", "1:21.5 2:22.5 3:23.5 4:24.5"}});
}

TEST(Steps, ALineThatOpensAnEpochCountsBetweenItsLastEndAndItsBatches) {
  std::string log;
  for (int epoch = 0; epoch < 3; ++epoch) {
    log += fmt::format("Epoch {} begin\nWorking on batch 200\n", epoch);
    for (int line = 0; line < 8; ++line) log += "still busy\n";
    log += fmt::format("val_mae: 0.{}\nEpoch {} end\n", 5 - epoch, epoch);
  }
  test::expect_clear({{"val_mae", log, "0:0.5 1:0.4 2:0.3"}});
}

TEST(Steps, OneBarGivesStepsAlsoWhereItsStatesAreLinesOfTheirOwn) {
  std::string log;
  for (int done = 1; done <= 4; ++done)
    log += fmt::format("loss: 0.{}: {}%|#| {}/8 [00:08<00:12]\nsaved\n", 9 - done, 25 * done,
                       2 * done);
  test::expect_clear({{"loss", log, "2:0.8 4:0.7 6:0.6 8:0.5"}});
}

TEST(Steps, SecondsBeforeAnEpochAndAStepCountNothing) {
  std::string log;
  int index = 0;
  for (const int seconds : {19, 21, 24, 25, 29, 36}) {
    log += fmt::format("{} epoch: {} step: {} loss: 0.{}\n", seconds, 1 + index / 3, 1 + index % 3,
                       9 - index);
    ++index;
  }
  expect_clear({{"loss", log, "1:0.9 1:0.8 1:0.7 2:0.6 2:0.5 2:0.4"}});
}

TEST(Steps, AWordThatSaysItCountsMayRiseUnevenly) {
  std::string log;
  int index = 0;
  for (const int total : {1, 32, 41, 72, 81, 112}) {
    log += fmt::format("epoch: {}, alliters: {}, loss: 0.{}\n", index / 2, total, 9 - index);
    ++index;
  }
  expect_clear({{"loss", log, "1:0.9 32:0.8 41:0.7 72:0.6 81:0.5 112:0.4"}});
}

}  // namespace
}  // namespace assay
