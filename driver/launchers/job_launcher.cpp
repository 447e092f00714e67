#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/work_queue.hpp"
#include "driver/launchers/launcher.hpp"
#include "driver/launchers/round.hpp"
#include "driver/launchers/tools.hpp"

namespace assay {
namespace {

// Listings follow a change closely, and then thin out to spare the scheduler.
constexpr Duration kShortestPause(250);
constexpr Duration kLongestPause(30'000);
constexpr int kQuietTimePerPause = 4;
// A job that ends by itself counts as completed, and one that is cancelled does not.
constexpr Duration kTimeToLeave(5000);
// Then its trials are queued again, though the job is still being ended.
constexpr Duration kLongestRelease(60'000);

// Keeps the scheduler's jobs in step with the executors that the driver wants, one round at a time.
class JobLauncher : public Launcher {
 public:
  JobLauncher(const Site& site, const std::string& kind, Listener listener)
      : site_(site),
        kind_(kind),
        listener_(std::move(listener)),
        scheduler_(scheduler_for(kind).make(site, cancelled_)) {}
  ~JobLauncher() override { cancelled_ = true; }

  void launch(const Executor& executor, const Strings& avoided_nodes) override {
    wanted_[executor.name] = {.executor = executor, .avoided_nodes = avoided_nodes};
    stir();
  }

  void adopt(const Executor& executor) override {
    wanted_[executor.name] = {.executor = executor,
                              .is_sent = true,
                              .is_supplied = executor.state != ExecutorState::Starting};
    may_have_jobs_ = true;
  }

  void release(const Executor& executor, bool is_leaving, const Released& then) override {
    const auto entry = wanted_.extract(executor.name);
    stir();
    if (entry && !entry.mapped().is_sent) return then(true);
    may_have_jobs_ = true;
    if (is_leaving) {
      cancel_at_[executor.name] = Clock::now() + kTimeToLeave;
      return then(true);
    }
    releases_[executor.name] = {then, Clock::now()};
  }

  int fd() const override { return queue_.fd(); }
  std::optional<Clock::time_point> next_timer() const override {
    return queue_.idle() ? std::optional(next_round_) : std::nullopt;
  }

  void poll() override {
    queue_.run_completions();
    if (queue_.idle() && Clock::now() >= next_round_) start_round();
  }

  std::string remaining_jobs() const override {
    if (!may_have_jobs_) return "";
    if (!trouble_.empty()) return trouble_;
    Strings ids;
    for (const Job& job : live_) ids.push_back(job.id);
    return fmt::format("{} still lists {}", scheduler_for(kind_).title,
                       ids.empty() ? "the study's jobs" : join(ids, ", "));
  }

 private:
  struct Wanted {
    Executor executor;
    Strings avoided_nodes;
    bool is_sent = false;  // Or being sent, so that its job may exist.
    bool is_supplied = false;
    std::string failure;  // Of its submission, or of what was sent after it.
  };

  struct Release {
    Released then;
    Clock::time_point since;
  };

  void stir() {
    last_change_ = Clock::now();
    next_round_ = std::min(next_round_, last_change_);
  }

  void start_round() {
    RoundPlan plan{.tidies = may_have_jobs_ && wanted_.empty()};
    for (const Job& job : live_) {
      const auto wanted = wanted_.find(job.name);
      if (wanted == wanted_.end()) {
        plan_cancelling(job, plan);
      } else if (job.state == Job::State::Running && !wanted->second.is_supplied) {
        plan.to_supply.push_back(job);
      }
    }
    for (auto& [name, wanted] : wanted_) {
      // Only a listing shows what an earlier driver left, and that an outage is over.
      if (!wanted.is_sent && has_listing_) {
        plan.to_submit.push_back({wanted.executor, wanted.avoided_nodes});
        wanted.is_sent = may_have_jobs_ = true;
      }
      if (!wanted.executor.job.empty()) plan.expected[name] = wanted.executor.job;
    }
    std::ranges::sort(plan.to_submit, {}, [](const auto& order) { return order.executor.id; });
    next_round_ = Clock::time_point::max();
    queue_.post([this, plan = std::move(plan)]() -> WorkQueue::Completion {
      return [this, result = run_round(*scheduler_, plan)] { finish_round(result); };
    });
  }

  void plan_cancelling(const Job& job, RoundPlan& plan) {
    const Clock::time_point now = Clock::now();
    if (now < cancel_at_[job.name] || job.state == Job::State::Ending) return;
    const bool is_first = cancelled_ids_.insert(job.id).second;
    if (is_first)
      listener_.on_news(fmt::format("cancelling job {} of executor {}", job.id, job.name));
    (is_first ? plan.to_cancel : plan.to_kill).push_back(job.id);
    cancel_at_[job.name] = now + site_.spec.grace + kTimeToLeave;
  }

  void finish_round(const RoundResult& result) {
    note_errands(result);
    has_listing_ = result.jobs.has_value();
    const std::string trouble =
        has_listing_
            ? ""
            : fmt::format("{} does not answer: {}", scheduler_for(kind_).title, result.failure);
    if (std::exchange(trouble_, trouble).empty() != trouble.empty()) {
      listener_.on_trouble(trouble);
      stir();
    }
    if (has_listing_) note_listing(result);
    for (auto release = releases_.begin(); release != releases_.end();)
      release = ends(release->first, release->second, result) ? releases_.erase(release)
                                                              : std::next(release);

    const bool has_errands = has_listing_ && std::ranges::any_of(wanted_, [](const auto& entry) {
                               return !entry.second.is_sent;
                             });
    const Clock::duration quiet = Clock::now() - last_change_;
    next_round_ = std::min(
        next_round_,
        Clock::now() + (has_errands ? Duration()
                                    : std::clamp<Clock::duration>(quiet / kQuietTimePerPause,
                                                                  kShortestPause, kLongestPause)));
  }

  void note_errands(const RoundResult& result) {
    if (!result.cancel_failure.empty()) {
      listener_.on_news(result.cancel_failure);
      cancel_at_.clear();
    }
    for (const auto& [name, errand] : result.job_results) {
      const auto entry = wanted_.find(name);
      if (entry == wanted_.end()) continue;
      Wanted& wanted = entry->second;
      wanted.failure = errand.failure;
      wanted.is_sent = !errand.is_put_off;
      wanted.is_supplied = errand.has_supplied;
      if (errand.job.empty()) continue;
      wanted.executor.job = errand.job;
      listener_.on_sighted(wanted.executor);
      listener_.on_news(fmt::format("executor {} is submitted as job {}", name, errand.job));
    }
  }

  void note_listing(const RoundResult& result) {
    std::vector<Job> live = *result.jobs;
    std::erase_if(live, [](const Job& job) { return !job.is_live(); });
    for (const Job& job : live_) {
      if (std::ranges::count(live, job.id, &Job::id) > 0) continue;
      if (cancelled_ids_.erase(job.id) == 1)
        listener_.on_news(
            fmt::format("ended job {} of executor {}, confirmed gone", job.id, job.name));
      cancel_at_.erase(job.name);
    }
    for (const Job& job : live) {
      const auto before = std::ranges::find(live_, job.id, &Job::id);
      if (before == live_.end() || before->state != job.state) stir();
    }
    live_ = std::move(live);
    may_have_jobs_ = !live_.empty() || (may_have_jobs_ && !result.has_tidied);
    for (auto& [name, wanted] : wanted_) {
      if (wanted.is_sent) report(wanted, find_job(*result.jobs, name), result);
    }
  }

  void report(Wanted& wanted, const Job* job, const RoundResult& result) const {
    Executor& executor = wanted.executor;
    if (job != nullptr) {
      std::string note = note_on(*job, wanted);
      if (executor.job != job->id || executor.node != job->node || executor.note != note) {
        executor.job = job->id;
        executor.node = job->node;
        executor.note = std::move(note);
        listener_.on_sighted(executor);
      }
      if (job->state == Job::State::Hopeless)
        listener_.on_exited(executor.id,
                            fmt::format("job {} can never start: {}", job->id, job->reason));
      if (job->is_live()) return;
    }
    if (executor.job.empty() && !wanted.failure.empty())
      return listener_.on_exited(executor.id, wanted.failure);
    Strings parts{executor.job.empty() ? "its job is not there"
                                       : fmt::format("job {} has ended", executor.job)};
    if (job != nullptr) parts[0] += " as " + job->reason;
    if (result.autopsies.contains(executor.name))
      parts.push_back(result.autopsies.at(executor.name));
    parts.push_back(last_words(
        read_tail(resolve_path(site_.study_dir, layout::executor_log(executor.name)), 4096), 2));
    std::erase(parts, "");
    listener_.on_exited(executor.id, join(parts, ": "));
  }

  // Why it has not joined, which matters only until it has.
  std::string note_on(const Job& job, const Wanted& wanted) const {
    if (job.is_waiting())
      return fmt::format("job {} is pending{}", job.id,
                         job.reason.empty() ? "" : " (" + job.reason + ")");
    if (!wanted.failure.empty()) return wanted.failure;
    return fmt::format("job {} has started, and its executor has not joined yet{}", job.id,
                       scheduler_for(kind_).start_hint);
  }

  // An outage must not hold up the trials that it ran. Its job is cancelled when that is over.
  static bool ends(const std::string& name, const Release& release, const RoundResult& result) {
    const Job* job = result.jobs ? find_job(*result.jobs, name) : nullptr;
    if (job != nullptr && job->is_live() && Clock::now() < release.since + kLongestRelease)
      return false;
    release.then(job != nullptr && job->took_its_processes);
    return true;
  }

  const Site& site_;
  std::string kind_;
  Listener listener_;
  std::map<std::string, Wanted> wanted_;  // These three are by the executor's name.
  std::map<std::string, Release> releases_;
  std::map<std::string, Clock::time_point> cancel_at_;
  std::set<std::string> cancelled_ids_;
  std::vector<Job> live_;  // At the last listing that succeeded.
  bool has_listing_ = false;
  bool may_have_jobs_ = site_.has_launched;
  std::string trouble_;
  Clock::time_point last_change_ = Clock::now();
  Clock::time_point next_round_;
  std::atomic<bool> cancelled_ = false;
  std::unique_ptr<Scheduler> scheduler_;  // It belongs to the worker's thread.
  WorkQueue queue_;
};

}  // namespace

std::unique_ptr<Launcher> make_job_launcher(const Site& site, const std::string& kind,
                                            Launcher::Listener listener) {
  return std::make_unique<JobLauncher>(site, kind, std::move(listener));
}

}  // namespace assay
