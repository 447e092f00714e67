#include "driver/launchers/round.hpp"

#include <gmock/gmock.h>

#include <set>

#include "common/base/error.hpp"

namespace assay {
namespace {

using testing::ElementsAre;

// It does what it is asked even when the answer is then lost, as a busy scheduler may.
class FakeScheduler : public Scheduler {
 public:
  std::string program() const override { return "fake"; }
  Submission submission(const Executor& /*executor*/, const Strings& /*avoided*/) override {
    return {};
  }
  void dry_run(const Submission& /*submission*/) override {}
  std::string submit(const Executor& executor, const Submission& /*submission*/) override {
    jobs.push_back({.id = std::to_string(jobs.size() + 1), .name = executor.name});
    answer("submit " + executor.name);
    return jobs.back().id;
  }
  std::vector<Job> list() override {
    answer("list");
    return jobs;
  }
  void stage_files(const Job& job) override { answer("supply " + job.id); }
  std::string exit_reason(const std::string& id) override {
    return "job " + id + " ran out of memory";
  }
  void cancel(const Strings& ids, bool by_force) override {
    answer((by_force ? "kill " : "cancel ") + join(ids, " "));
  }
  void clean_up() override { answer("tidy"); }

  std::vector<Job> jobs;
  Strings calls;
  std::set<std::string> unanswered;

 private:
  void answer(const std::string& call) {
    calls.push_back(call);
    if (unanswered.contains(call)) throw Error("timed out");
  }
};

RoundPlan::Order order_for(std::string name) { return {{.name = std::move(name)}, {}}; }

TEST(Round, EndsJobsFirstAndListsLast) {
  FakeScheduler scheduler;
  run_round(scheduler, {.to_cancel = {"7"},
                        .to_kill = {"8"},
                        .to_stage = {{.id = "9"}},
                        .to_submit = {order_for("a")}});
  EXPECT_THAT(scheduler.calls, ElementsAre("cancel 7", "kill 8", "supply 9", "submit a", "list"));
}

TEST(Round, FindsAJobWhoseSubmissionSeemedToFailAndPutsOffTheRest) {
  FakeScheduler scheduler;
  scheduler.unanswered = {"submit a"};
  const RoundResult result = run_round(scheduler, {.to_submit = {order_for("a"), order_for("b")}});
  EXPECT_EQ(result.job_results.at("a").failure, "timed out");
  EXPECT_FALSE(result.job_results.at("a").is_put_off);
  EXPECT_TRUE(result.job_results.at("b").is_put_off);
  EXPECT_NE(find_job(result.jobs.value(), "a"), nullptr);
  EXPECT_EQ(find_job(result.jobs.value(), "b"), nullptr);
}

TEST(Round, ConcludesNothingFromAListingThatFails) {
  FakeScheduler scheduler;
  scheduler.unanswered = {"list"};
  const RoundResult result = run_round(scheduler, {.expected = {{"a", "1"}}, .cleans_up = true});
  EXPECT_FALSE(result.jobs || result.has_cleaned_up);
  EXPECT_EQ(result.failure, "timed out");
  EXPECT_TRUE(result.exit_reasons.empty());
}

TEST(Round, GoesOnAfterACancellationOrASupplyFails) {
  FakeScheduler scheduler;
  scheduler.unanswered = {"cancel 7", "supply 9"};
  const RoundResult result = run_round(
      scheduler,
      {.to_cancel = {"7"}, .to_stage = {{.id = "9", .name = "b"}}, .to_submit = {order_for("a")}});
  EXPECT_EQ(result.cancel_failure, "timed out");
  EXPECT_FALSE(result.job_results.at("b").has_staged);
  EXPECT_EQ(result.job_results.at("a").job, "1");
}

TEST(Round, AsksWhatBecameOfOnlyTheJobsThatAreGone) {
  FakeScheduler scheduler;
  scheduler.jobs = {{.id = "1", .name = "a"}};
  EXPECT_EQ(run_round(scheduler, {.expected = {{"a", "1"}, {"b", "2"}}}).exit_reasons,
            (TextMap{{"b", "job 2 ran out of memory"}}));
}

TEST(Round, TidiesOnlyOnceNoJobIsLive) {
  FakeScheduler scheduler;
  scheduler.jobs = {{.id = "1", .name = "a", .state = Job::State::Ending}};
  EXPECT_FALSE(run_round(scheduler, {.cleans_up = true}).has_cleaned_up);
  scheduler.jobs.front().state = Job::State::Ended;
  EXPECT_TRUE(run_round(scheduler, {.cleans_up = true}).has_cleaned_up);
  EXPECT_THAT(scheduler.calls, ElementsAre("list", "list", "tidy"));
}

TEST(Round, PrefersAnExecutorsLiveJob) {
  const std::vector<Job> jobs{{.id = "1", .name = "a", .state = Job::State::Ended},
                              {.id = "2", .name = "a"},
                              {.id = "3", .name = "a", .state = Job::State::Ended}};
  EXPECT_EQ(find_job(jobs, "a"), &jobs[1]);
}

}  // namespace
}  // namespace assay
