#include "tests/driver/parts.hpp"

namespace assay::core {
namespace {

TEST(Fleet, RanksShareAsFewExecutorsAsPossible) {
  test::Parts parts("resources: {ranks: 2}");
  parts.join("small");
  EXPECT_FALSE(parts.fleet.has_room_for_run());
  const ExecutorId large = parts.join("large", 2);
  const Placement placement = parts.fleet.place({}).value();
  for (const Rank& place : placement.ranks) EXPECT_EQ(place.executor, large);
}

TEST(Fleet, ASilentExecutorIsLostAndTurnedAway) {
  test::Parts parts("recovery: {executor_timeout: 5s}");
  const ExecutorId id = parts.join("a");
  for (int tick = 0; tick < 5; ++tick) parts.fleet.on_tick();
  EXPECT_EQ(parts.fleet[id].phase, ExecutorPhase::Active);
  parts.fleet.on_tick();
  EXPECT_EQ(parts.fleet[id].phase, ExecutorPhase::Lost);
  EXPECT_EQ(parts.take<Reap>().size(), 1U);
  EXPECT_FALSE(parts.fleet.admit("a", {.body = Heartbeat{}}));
  EXPECT_TRUE(parts.take<Shutdown>().at(0).may_rejoin);
}

TEST(Fleet, ItLaunchesForTheWorkThatIsLeftAndReleasesTheYoungest) {
  test::Parts parts("launcher: {slurm: {executors: 3}}");
  parts.fleet.resize({.runs = 10});
  EXPECT_EQ(parts.take<Launch>().size(), 3U);
  parts.fleet.resize({.runs = 2});
  EXPECT_EQ(parts.take<Reap>().at(0).executor.name, "slurm-3");
}

TEST(Fleet, ASilentJobIsGivenUpOnlyOnceItsSchedulerSaysThatItRuns) {
  test::Parts parts("launcher: slurm\nrecovery: {executor_timeout: 5s}");
  parts.fleet.resize({.runs = 1});
  const ExecutorId id = parts.join("slurm-1");
  for (const bool is_suspended : {true, true, false}) {
    for (int tick = 0; tick < 50; ++tick) parts.fleet.on_tick();
    EXPECT_EQ(parts.take<Inquire>().size(), 1U);
    EXPECT_EQ(parts.fleet[id].phase, ExecutorPhase::Active);
    parts.fleet.on_answer(id, is_suspended);
  }
  for (int tick = 0; tick < 5; ++tick) parts.fleet.on_tick();
  EXPECT_EQ(parts.fleet[id].phase, ExecutorPhase::Lost);
}

TEST(Fleet, TheExecutorsOfOneJobKeepARunToThemselvesAndGoTogether) {
  test::Parts parts("resources: {ranks: 2}\nlauncher: {slurm: {executors: 5}}");
  parts.fleet.resize({.runs = 9});
  EXPECT_EQ(parts.take<Launch>().size(), 4U);
  const ExecutorId first = parts.join("slurm-1");
  parts.join("slurm-3");
  EXPECT_FALSE(parts.fleet.place({}));
  const ExecutorId second = parts.join("slurm-2");
  EXPECT_TRUE(parts.fleet.place({}));
  parts.fleet.lose(second, "its node failed");
  EXPECT_TRUE(parts.fleet[first].is_given_up());
  EXPECT_EQ(parts.take<Reap>().size(), 2U);
}

TEST(Fleet, TrialsThatFailOnOneHostAloneRunAgainElsewhere) {
  test::Parts parts;
  const ExecutorId bad = parts.join("bad");
  const ExecutorId other = parts.join("other");
  const auto fail = [&](ExecutorId id, TrialId trial) {
    return parts.fleet.weigh(id, trial, TrialState::Failed, {Ending::Failed}).to_retry.size();
  };
  EXPECT_EQ(fail(bad, 0) + fail(bad, 1), 0U);
  EXPECT_EQ(fail(bad, 2), 3U);
  EXPECT_EQ(parts.fleet[bad].phase, ExecutorPhase::SetAside);
  for (const TrialId trial : {0, 1, 2}) fail(other, trial);
  EXPECT_EQ(parts.fleet[bad].phase, ExecutorPhase::Active);
}

}  // namespace
}  // namespace assay::core
