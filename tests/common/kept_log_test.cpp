// Reading live, in any pieces and on both channels, comes to the same as reading the kept log.
#include <fmt/format.h>

#include "common/base/random.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "tests/common/scan.hpp"

namespace assay {
namespace {

// Each has a place for the epoch, the step and the value.
constexpr std::array kForms{"epoch {0} val loss {2}\n",
                            "Epoch {0}/9\n",
                            "iter {1}: train loss={2}\n",
                            "\rEpoch {0}: 50%|##| 4/8 [00:01<00:01, loss={2}]",
                            "\r   \r",
                            "loss: {2}\r\n",
                            "Validation\nloss {2} ({2})\n",
                            "epoch  loss\n{0}      {2}\n",
                            "-----\n| loss | {2} |\n| total_timesteps | {1} |\n-----\n",
                            "[{1}]\tloss:{2}\n",
                            "step {1} loss {2}\nINFO:root:step {1} loss {2}\n",
                            "Finished training\n",
                            "best loss so far: {2}\n",
                            "\x1b[1mTest: [{0}/9]\x1b[0m loss {2}\n",
                            "@assay {{\"size\": {2}}}\n",
                            "a warning\n"};

std::array<std::string, 2> draw_output(Random& random, std::int64_t first_epoch) {
  std::vector<std::pair<const char*, std::size_t>> forms;
  for (auto count = random.integer(1, 4); count > 0; --count)
    forms.emplace_back(kForms.at(random.integer(0, kForms.size() - 1)), random.integer(0, 1));
  std::array<std::string, 2> output;
  std::int64_t step = 0;
  const std::int64_t last_epoch = first_epoch + random.integer(0, 6);
  for (std::int64_t epoch = first_epoch; epoch <= last_epoch; ++epoch) {
    for (const auto& [form, channel] : forms) {
      step += 10;
      output.at(channel) += fmt::format(fmt::runtime(form), epoch, step,
                                        static_cast<double>(random.integer(1, 99)) / 8);
    }
  }
  return output;
}

std::string text_of(const std::deque<Point>& points) {
  std::map<std::string, std::string> by_name;
  for (const Point& point : points)
    by_name[point.name] += fmt::format(" {}:{} `{}`", point.step, point.value, point.line);
  return by_name["loss"] + ";" + by_name["size"];
}

// One attempt prints to both channels, which arrive in pieces of any size and in any order.
void run_attempt(const std::string& log, const StreamContext& context, bool succeeds,
                 Random& random, KeptReading& live) {
  LogWriter writer(log);
  writer.begin_attempt(context.resumes);
  PointStream points(context);
  OutputReader reader(points);
  for (auto output = draw_output(random, random.integer(1, 4));
       !output[0].empty() || !output[1].empty();) {
    const auto channel = static_cast<Channel>(random.integer(0, 1));
    std::string& rest = output.at(static_cast<std::size_t>(channel));
    const std::string piece = rest.substr(0, random.integer(1, 60));
    rest.erase(0, piece.size());
    if (piece.empty()) continue;
    writer.write(channel, piece);
    reader.feed(channel, piece);
  }
  reader.finish(succeeds);
  live.add(points.take_points());
  live.proposals = reader.proposals();
}

TEST(KeptLog, GivesWhatWasReadLive) {
  std::int64_t compared = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const ScratchFolder folder(temporary_folder());
    const std::string log = resolve_path(folder.path(), layout::kOutput);
    StreamContext context{.metrics = test::kLoss};
    Random random(seed);
    KeptReading first;
    run_attempt(log, context, true, random, first);
    // The driver reads a log again if its points say that the live reading may have lacked a line.
    const auto is_exact = [](const Point& point) {
      return !point.series || point.series->rule != kMixedRules;
    };
    if (std::ranges::all_of(first.points, is_exact)) {
      ASSERT_EQ(text_of(read_log(log, 0, context, true).points), text_of(first.points)) << seed;
    }
    if (first.proposals.empty()) continue;

    // A retry of the same script goes by the pinned rule and is interrupted once.
    context.choices = first.proposals;
    context.choices[0].basis = SeriesChoice::Basis::Pinned;
    const std::int64_t begin = file_size(log).value();
    const StreamContext at_start = context;
    KeptReading live;
    Random again(seed);
    run_attempt(log, context, false, again, live);
    for (const Point& point : live.points) set_field(context.last_steps, point.name, point.step);
    std::tie(context.continues, context.resumes) = std::pair(true, seed % 2 == 0);
    again = Random(seed);
    run_attempt(log, context, true, again, live);
    ASSERT_EQ(text_of(read_log(log, begin, at_start, true).points), text_of(live.points)) << seed;
    compared += std::ssize(live.points);
  }
  EXPECT_GT(compared, 500);
}

}  // namespace
}  // namespace assay
