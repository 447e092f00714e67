#include <gtest/gtest.h>

#include "common/os/files.hpp"
#include "common/space/json.hpp"
#include "tests/common/refusal.hpp"
#include "tests/common/scan.hpp"

namespace assay {
namespace {

using namespace std::string_literals;
using test::expect_curves;
using test::kLoss;
using test::Scan;

TEST(PrintedText, GivesTheValueBesideAName) {
  for (const char* line : {"loss=0.5",
                           "loss: 0.5",
                           "loss  =\t0.5",
                           "loss:.5",
                           "Average loss: 0.5.",
                           "[loss=+5e-1]",
                           "a=1,loss=0.5,b=2",
                           "{'loss': 0.5}",
                           R"({"loss":"0.5"})",
                           "loss: tensor(0.5000, device='cuda:0')",
                           "loss=tensor([0.5])",
                           "{'loss': np.float64(0.5)}",
                           "loss: 5000/10000 (50%)",
                           "....loss=0.5",
                           "batch:a7----loss:0.5",
                           "1--loss:0.5",
                           "score of run 7: 0.5 loss",
                           "result: 0.5 @ loss, 0.9 @ acc",
                           "loss 0.5",
                           "loss\t0.5",
                           "loss :: 0.5",
                           "loss:== 0.5",
                           "loss task 1 is 0.5",
                           "loss - 0.5",
                           "loss ##### 0.5",
                           "loss=[0.5]",
                           "loss=array([[0.5]])",
                           "loss = 5.0f-1",
                           "loss 5.0D-01",
                           "|  loss  | 0.5 |",
                           "│ loss │ 0.5 │",
                           "loss (val): 0.5",
                           "loss on the test set: 0.5",
                           "loss after 3 epochs is 0.5",
                           "(loss) = 0.5",
                           "('loss', 0.5)",
                           "('loss =', '0.5')",
                           "('loss : ', 0.5)",
                           "loss <mse>=0.5",
                           "loss `0.5`",
                           "loss: [(0, '0.500')]",
                           "| loss0.500 | time26.522s",
                           "loss={'logits': 0.5}",
                           "loss:\u00a00.5",
                           "loss: 0.5 (0.02)",
                           "loss: 0.5 +/- 0.1"}) {
    expect_curves({{line, "loss 1:0.5"}});
  }
  expect_curves({{"loss=-7.5e-05", "loss 1:-7.5e-05"},
                 {"loss=0", "loss 1:0"},
                 {"loss=>-2", "loss 1:-2"},
                 {"loss: 98%", "loss 1:98"},
                 {"loss: 1,234.5", "loss 1:1234.5"},
                 {"loss: 1_000", "loss 1:1000"},
                 {"loss: 1.5k", "loss 1:1500"},
                 {"loss=[77.]", "loss 1:77"},
                 {"loss=−2", "loss 1:-2"},
                 {"loss: 0:03:00", "loss 1:180"},
                 {"loss = 1:04:11.5", "loss 1:3851.5"},
                 {"loss: 1h2m3s", "loss 1:3723"},
                 {"loss: 2m 30s", "loss 1:150"},
                 {"loss: 1 day, 0:00:01", "loss 1:86401"},
                 {"loss: 900ms\nloss: 1.5s\nloss: 2 min", "loss 1:900 2:1500 3:120000"},
                 {"loss=NaN", "loss 1:nan"},
                 {"done, nan loss", "loss 1:nan"},
                 {"done, 1e-3 loss", "loss 1:0.001"},
                 {"done, 3 loss", ""},
                 {"loss: -inf", "loss 1:-inf"},
                 {"loss=1e999", "loss 1:inf"}});
}

TEST(PrintedText, IgnoresOtherNamesAndWhatOnlyLooksLikeANumber) {
  for (const char* line : {"val_loss: 0.5",
                           "val/loss=0.5",
                           "val-loss=0.5",
                           "val.loss=0.5",
                           "loss@5=0.5",
                           "loss2=0.5",
                           "loss0.750: 0.5",
                           "saved loss0.500.pt",
                           "Loss: 0.5",
                           "train.py --loss=1",
                           "lr: 0.1 loss",
                           "run 7: 0.1.2 loss",
                           "loss 3 times in a row",
                           "loss: 0,5",
                           "loss: 0.5/0.6",
                           "loss: 0.5/6.0",
                           "loss - 3s/step",
                           "loss >= 0.5",
                           "loss weight: 0.5",
                           "loss: 1.2×10^-3",
                           "loss: 1:234",
                           "| loss | 0.5 | 0.6 |",
                           "loss [3]",
                           "loss: 1,23",
                           "loss: 2024-01-05",
                           "loss: 1.2.3",
                           "loss: 1/0",
                           "loss: 3fa9",
                           "loss: info",
                           "loss=mse",
                           "loss=",
                           "loss: 100%|##| 2/2"}) {
    expect_curves({{line, ""}});
  }
}

TEST(PrintedText, TheLongerOfTwoNamesWins) {
  expect_curves({{"val loss: 1 loss: 2", "loss 1:2; val loss 1:1"},
                 {"val/top-1.acc@5=3", "val/top-1.acc@5 1:3"}},
                {.names = {"loss", "val loss", "val/top-1.acc@5"}});
}

TEST(PrintedText, AStepHoldsForItsLineAndThoseThatFollow) {
  expect_curves({{"loss=5\nloss=4\nloss=4\n", "loss 1:5 2:4 3:4"},
                 {"epoch=3 loss=5", "loss 3:5"},
                 {"loss=5 EPOCH: 0", "loss 0:5"},
                 {"Epoch 3/10\nloss=5\nEpoch 4/10\nloss=4", "loss 3:5 4:4"},
                 {"step 250 loss=5", "loss 250:5"},
                 {"step 2.5 loss=5", "loss 2.5:5"},
                 {"{'loss': 5, 'epoch': 0.25}", "loss 0.25:5"},
                 {"epoch 1\nloss=5\nloss=4\nepoch 2\nloss=3", "loss 1:5 1:4 2:3"},
                 {"('Epoch:', '0007', 'loss =', '5')", "loss 7:5"},
                 {"epochs=9, 3ms/step 7, best epoch: 8, loss=5", "loss 1:5"}});
}

TEST(PrintedText, EachRecordOfALineIsALineOfItsOwn) {
  expect_curves(
      {{"step 1 loss=5 step 2 loss=4", "loss 1:5 2:4"},
       {"waiting\rstep 1 loss=5 step 2 loss=4\n", "loss 1:5 2:4"},
       {"epoch 1 step 10 loss=5 step 20 loss=4", "loss 10:5 20:4"},
       {"[01] acc=1 loss=5 saved\n[02] acc=1 loss=4 [04] acc=2 loss=3 [05] acc=2 loss=6\n",
        "loss 1:5 2:4 4:3 5:6"},
       {"epoch 1 train loss=5 epoch 1 val loss=6\nepoch 2 train loss=3 epoch 2 val loss=4",
        "loss 1:6 2:4"}});
  expect_curves(
      {{"train epoch 1 loss=5 val epoch 1 loss=6\ntrain epoch 2 loss=3 val epoch 2 loss=4",
        "loss 1:6 2:4"},
       {"epoch 2 loss=5 | best: epoch 1 loss=4\nepoch 3 loss=6 | best: epoch 1 loss=4",
        "loss 2:5 3:6"},
       {"epoch 1 step 9 loss=5 epoch 1 step 10 loss=4 epoch 2 step 9 loss=3", "loss 1:5 1:4 2:3"}});
  std::string endless;
  for (int step = 1; step <= 10'000; ++step) endless += "[" + std::to_string(step) + "] loss=0.5 ";
  const Curve curve = Scan().feed(endless).finish().curves["loss"];
  ASSERT_EQ(curve.size(), 10'000U);
  for (std::size_t index = 0; index < curve.size(); ++index)
    ASSERT_EQ(curve[index].step, index + 1);
}

TEST(PrintedText, EpochOutranksStepAndANamedStepOutranksBoth) {
  expect_curves({{"step 250 epoch 2 loss=5", "loss 2:5"},
                 {"epoch 2\nstep 250 loss=5", "loss 2:5"},
                 {"step 250 loss=5\nepoch 1 loss=4", "loss 1:4"}});
  expect_curves({{"epoch 2 step 3 iter 70 loss=5", "loss 70:5"}},
                {.names = {"loss"}, .step = "iter"});
}

TEST(PrintedText, ACounterThatGoesBackwardsIsNoStep) {
  expect_curves({{"step 3 loss=5\nstep 2 loss=4\nstep 1 loss=3\n", "loss 1:5 2:4 3:3"}});
}

TEST(PrintedText, ANewAttemptSupersedesFromItsFirstStep) {
  Scan scan(kLoss, {.continues = true});
  scan.curves["loss"] = {{1, 9}, {2, 8}, {3, 7}};
  EXPECT_EQ(scan.feed("epoch 2 loss=5\n").text(), "loss 1:9 2:5");
}

TEST(PrintedText, StreamsShareAStepButNotALine) {
  Scan scan;
  scan.feed("Epoch 2\nlo").feed("warning\n", Channel::Stderr).feed("ss=5\nEpoch 3\n");
  EXPECT_EQ(scan.feed("loss=4\n", Channel::Stderr).text(), "loss 2:5 3:4");
}

TEST(PrintedText, ABareLastNumberStandsForAnObjectiveThatNeverAppeared) {
  const MetricsSpec spec{.names = {"loss"}, .bare_number = "loss"};
  expect_curves({{"hello\n0.5\n\n", "loss 1:0.5"},
                 {"Finished training\n0.5\n", "loss 1:0.5"},
                 {"0.5\nbye\n", ""},
                 {"loss=1\n0.5\n", "loss 1:1"}},
                spec);
  EXPECT_EQ(Scan(spec).feed("0.5\n", Channel::Stderr).finish().text(), "");
  EXPECT_EQ(Scan(spec).feed("0.5\n").finish(false).text(), "");
}

TEST(PrintedText, OtherNamesAreRememberedToExplainAMissingObjective) {
  EXPECT_EQ(Scan().feed("val/acc=1 mode=fast lr: 0.1\nlr: 0.2\n").reader.names_seen(),
            (Strings{"val/acc", "lr"}));
}

TEST(RedrawnText, OnlyTheLastStateAtEachStepCounts) {
  expect_curves({{"\rloss=5\rloss=4\n\rloss=3\rloss=2\n", "loss 1:4 2:2"},
                 {"loss=55\b\b4\n", "loss 1:4"},
                 {"epoch 1 loss=5\repoch 1 loss=4\repoch 2 loss=3\r", "loss 1:4 2:3"},
                 {"loss=5\r\nloss=4\r\n", "loss 1:5 2:4"},
                 {"loss=5\r      \r", "loss 1:5"}});
}

TEST(RedrawnText, IsHeldBackUntilItsLineOrStepEnds) {
  Scan scan;
  EXPECT_EQ(scan.feed("epoch 1 loss=5\repoch 1 loss=4\r").text(), "");
  EXPECT_EQ(scan.feed("epoch 2 loss=3\r").text(), "loss 1:4");
  EXPECT_EQ(scan.feed("\n").text(), "loss 1:4 2:3");
}

TEST(RedrawnText, IsHeldBackWhileAnInnerBarIsDrawnBelowIt) {
  Scan scan;
  scan.feed("\repoch 1 0%| | 0/2\n\rinner\x1b[A\repoch 1 50%|#| 1/2 loss=5\n\rinner\x1b[A");
  scan.feed("\repoch 1 100%|##| 2/2 loss=4\n");
  EXPECT_EQ(scan.text(), "");
  EXPECT_EQ(scan.feed("epoch 2\n").text(), "loss 1:4");
}

// The bar is interrupted by that of each evaluation, as Lightning's is with `val_check_interval`.
TEST(RedrawnText, EachEvaluationWithinAnEpochCounts) {
  for (const bool is_late : {false, true}) {
    std::string log;
    int evaluations = 0;
    const auto draw = [&](int epoch, int done) {
      log += fmt::format("\rEpoch {}: {}%|#| {}/6 [00:01<00:01, loss=0.{}{}, val_loss={}]", epoch,
                         16 * done, done, epoch, done, 9 - evaluations);
    };
    for (const int epoch : {1, 2}) {
      for (int done = 0; done <= 6; ++done) {
        draw(epoch, done);
        if (done == 0 || done % 3 != 0) continue;
        log += "\nValidation: 100%|#| 2/2\x1b[A";
        ++evaluations;
        if (!is_late || done < 6 || epoch == 2) draw(epoch, done);
      }
    }
    for (const auto& [name, curve] :
         {std::pair("val_loss", "1:8 1:7 2:6 2:5"), {"loss", "1:0.16 2:0.26"}}) {
      test::Scan scan(test::spec_of(name));
      EXPECT_EQ(scan.feed(log).finish().text(), fmt::format("{} {}", name, curve)) << is_late;
    }
  }
}

TEST(RedrawnText, AnEmptyBarShowsTheResultOfAStepThatHadNoneOfItsOwn) {
  expect_curves(
      {{"\repoch 1 9/9\repoch 2 0/9 loss=5\repoch 2 9/9 loss=5\repoch 3 0/9 loss=4\repoch 3 9/9 "
        "loss=3\n",
        "loss 1:5 2:4 3:3"},
       {"\repoch 1 0/2 loss=6\repoch 1 1/2 loss=5\repoch 2 0/2 loss=4\repoch 2 1/2 loss=3\n",
        "loss 1:5 2:3"},
       {"\repoch 1 0/1 loss=5\repoch 2 0/1 loss=4\repoch 3 0/1 loss=3\r", "loss 1:5 2:4 3:3"},
       {"\repoch 1 9/90\repoch 2 10/90 loss=5\r", "loss 2:5"},
       {"epoch 1\nepoch 2 0/9 loss=5\n", "loss 2:5"}});
}

TEST(NoisyText, ColoursAndBinaryBytesHideNothing) {
  for (const std::string& line :
       {"\x1b[1;32mloss\x1b[0m=\x1b[38;5;2m0.5\x1b(B\x1b[m"s, "\x1b]0;loss=9\aloss=0.5"s,
        "\x1b]8;;link\x1b\\loss=0.5"s, "\0\xff\xfe\x01loss=0.5\0"s, "\x1b]\nloss=0.5"s,
        "\x1bloss=0.5"s}) {
    expect_curves({{line, "loss 1:0.5"}});
  }
}

TEST(NoisyText, AnEndlessLineHidesNothingWhereverItIsCut) {
  for (const std::size_t cut :
       {kLongestLineBytes - 2048, kLongestLineBytes - 1024, kLongestLineBytes}) {
    for (std::size_t before = cut - 24; before <= cut; ++before) {
      const std::string line =
          std::string(before, ' ') + "loss=0.125 val_loss=9" + std::string(3000, ' ');
      EXPECT_EQ(Scan().feed(line).finish().text(), "loss 1:0.125") << before;
    }
  }
}

TEST(NoisyText, AnEndlessLineIsHeldInBoundedPieces) {
  std::size_t longest = 0;
  TerminalText terminal(
      [&](const Segment& segment) { longest = std::max(longest, segment.text.size()); });
  terminal.feed(std::string(10 * kLongestLineBytes, 'x'));
  EXPECT_EQ(longest, kLongestLineBytes);
}

TEST(NoisyText, LastLinesAreAsATerminalLeavesThem) {
  EXPECT_EQ(last_lines("a\n1%\r100%\r\n\n\x1b[31mError\x1b[0m", 2), "100%\nError");
}

TEST(StructuredLines, GiveEveryNumberUnderItsJoinedKey) {
  expect_curves({{R"(@assay {"step": 3, "val": {"loss": 0.2}, "note": "x", "n": 1})",
                  "n 3:1; val/loss 3:0.2"},
                 {"@assay {\"a\": 5}\n@assay {\"a\": 4}", "a 1:5 2:4"},
                 {R"(50%|## @assay {"epoch": 0.5, "a": 1})", "a 0.5:1"},
                 {R"(@assay {"a": NaN, "b": -Infinity, "NaN": 1})", "NaN 1:1; a 1:nan; b 1:-inf"}});
}

TEST(StructuredLines, NeverMixWithPrintedText) {
  expect_curves(
      {{"step 1 loss=9\nstep 7 loss=8\n@assay {\"step\": 3, \"loss\": 5}\nstep 8 loss=7\n",
        "loss 3:5"}});
}

TEST(StructuredLines, BrokenOnesWarnAndGiveNothing) {
  for (const std::string& line :
       {R"(@assay {"loss": 1)"s, R"(@assay {"step": NaN, "loss": 1})"s,
        R"(@assay {"a": ")" + std::string(kLongestLineBytes, 'x') + "\"}"}) {
    Scan scan;
    EXPECT_EQ(scan.feed(line).finish().text(), "");
    EXPECT_EQ(scan.points.take_warnings().size(), 1U);
  }
}

TEST(StructuredLines, TheNumberOfMetricsIsBounded) {
  Scan scan;
  for (std::size_t index = 0; index <= kMostMetrics; ++index) {
    scan.feed("@assay {\"m" + std::to_string(index) + "\": 1}\n");
  }
  EXPECT_EQ(scan.curves.size(), kMostMetrics);
  EXPECT_EQ(scan.points.take_warnings().size(), 1U);
}

TEST(MetricPatterns, TakeThePlaceOfTheUsualRules) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(error (\S+))", "loss 2:0.5"},
      {R"((round) \d+ error (?P<value>\S+))", "loss 2:0.5"},
      {R"(round (?<step>\d+) error (\S+))", "loss 7:0.5"},
      {R"(error (\d+%)?)", ""},
      {R"(^error (\S+))", ""}};
  for (const auto& [pattern, expected] : cases) {
    expect_curves({{"epoch 2 loss=9\nround 7 \x1b[1merror 0.5\n", expected}},
                  test::spec_of("loss", {.pattern = pattern}));
  }
  EXPECT_TRUE(test::refuses([] { Pattern("(?<=a)(b)"); }, "RE2"));
  EXPECT_TRUE(test::refuses([] { Pattern("(?P<step>1)"); }, "captures no value"));
}

// data/outputs/capture.py made these. The tolerance is half of the last printed digit.
TEST(RealOutput, GivesWhatTheFrameworkItselfRecorded) {
  const std::pair<std::string, double> frameworks[] = {
      {"keras", 5e-5},        {"lightning", 5e-4}, {"lightning-rich", 5e-4},
      {"hugging-face", 5e-5}, {"xgboost", 5e-6},   {"pytorch", 5e-5}};
  for (const auto& [framework, tolerance] : frameworks) {
    const std::string stem = "data/outputs/" + framework;
    const Value record = parse_json(read_file(stem + ".json").value()).value();
    const Map& series = *record["series"].as<Map>();
    MetricsSpec spec;
    for (const Field& metric : series) spec.names.push_back(metric.name);
    Scan scan(spec);
    scan.feed(read_file(stem + ".out").value()).finish();
    SCOPED_TRACE(framework + " gave " + scan.text());
    EXPECT_EQ(scan.points.take_warnings(), Strings{});
    for (const auto& [name, recorded] : series) {
      // The record has one value for each step, which is the last that was printed there.
      Curve curve;
      for (const auto& [step, value] : scan.curves[name])
        add_point(curve, {.step = step, .value = value, .role = PointRole::Correction});
      ASSERT_EQ(curve.size(), recorded.as<List>()->size());
      for (std::size_t index = 0; index < curve.size(); ++index) {
        const List& sample = *recorded.as<List>()->at(index).as<List>();
        EXPECT_EQ(curve[index].step, sample[0].number());
        EXPECT_NEAR(curve[index].value, sample[1].number().value(), tolerance);
      }
    }
  }
}

}  // namespace
}  // namespace assay
