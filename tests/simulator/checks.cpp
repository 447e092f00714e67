#include "tests/simulator/checks.hpp"

#include <algorithm>
#include <cmath>

#include "driver/core/retest.hpp"
#include "tests/simulator/ranking.hpp"

namespace assay::sim {
namespace {

void check_run(const Cluster& cluster, RunId id, const std::map<RunId, AttemptId>& successes) {
  const Trial& trial = cluster.store.trials[id.trial];
  const Run& run = trial.runs[id.repeat];
  const bool is_flawed = !cluster.has_quick_trials && id.trial % 5 == 3;
  require(is_finished(run.state), "every run finishes");
  require(run.failures <= (is_flawed ? 1 : 0), "only a run's own failure costs a retry");
  require((run.state == TrialState::Completed) == successes.contains(id),
          "a run completes when an attempt succeeds");
  if (run.values.empty())
    return require(run.state != TrialState::Completed, "a result has a value");
  require(cluster.ledger.losses.at({id.trial, run.seed}).contains(run.values.front()),
          "a value is one that the run reported");
  require(run.values.size() == 1 || run.values.back() == reported_size(id.trial),
          "each objective has its own value");
  if (run.state != TrialState::Completed) return;
  Curve expected;
  for (std::int64_t step = std::llround(trial.first_step) + 1; step <= kSteps; ++step)
    expected.push_back({static_cast<double>(step),
                        reported_value(id.trial, step, successes.at(id), cluster.overfits)});
  require(cluster.store.curves.at(id).at("loss") == expected,
          "a curve is that of the attempt that counted, whole");
  require(run.values.front() == expected.back().value,
          "a value is that of the attempt that counted");
}

void check_mean(const Trial& trial) {
  double sum = 0;
  double count = 0;
  for (const Run& run : trial.runs) {
    if (run.is_retest || run.values.empty()) continue;
    sum += run.values.front();
    ++count;
  }
  require(trial.values.empty() ? count == 0 : std::abs(trial.values.front() - sum / count) < 1e-9,
          "a trial's value is the mean of its repeats");
}

void check_checkpoints(const Cluster& cluster, const Trial& winner) {
  // Only a change of the ranking after the event can bring back a trial that had lost.
  const bool may_have_lost = cluster.store.has_reopened_trial || cluster.revision > 0;
  for (const Run& run : winner.runs) {
    const auto has_own = [&](const std::string& folder) {
      const auto checkpoint = cluster.ledger.checkpoints.find(folder);
      return checkpoint != cluster.ledger.checkpoints.end() &&
             checkpoint->second.trial == winner.id;
    };
    if (run.values.empty() || std::ranges::any_of(run.folders(), has_own)) continue;
    require(may_have_lost && run.has_lost_checkpoints, "a winner has its checkpoints, or says so");
  }
}

void check_winners(const Cluster& cluster) {
  const MemoryStore& store = cluster.store;
  const std::vector<const Trial*> winners = unbeaten_trials(cluster);
  require(store.progress.best == (winners.empty() ? std::nullopt : std::optional(winners[0]->id)),
          "the best trial is that of a plain ranking");
  for (const Trial* winner : winners) check_checkpoints(cluster, *winner);
  // A retest's winner is one of its finalists, so all of those must be whole.
  for (const Trial& trial : store.trials) {
    if (trial.runs.back().is_retest && is_in_study(cluster.spec, trial))
      check_checkpoints(cluster, trial);
  }
  if (!cluster.spec.retest || winners.empty()) return;
  require(winners[0]->retests() > 0, "the leader is retested");
  std::vector<Trial> retested = store.trials;
  std::erase_if(retested, [](const Trial& trial) { return trial.retests() == 0; });
  const core::Retest retest = core::rank_finalists(
      cluster.spec.objectives.front(), core::Standings(cluster.spec, store.progress.bar), retested,
      store.progress.best);
  require(winner_of_retest(cluster) == (retest.finalists.empty()
                                            ? std::nullopt
                                            : std::optional(retest.finalists.front().trial.id)),
          "the retest's winner is that of a plain ranking");
}

}  // namespace

void check_results(const Cluster& cluster) {
  const MemoryStore& store = cluster.store;
  const std::int64_t trials = std::ssize(store.trials);
  const std::int64_t counted = std::ranges::count_if(
      store.trials, [&](const Trial& trial) { return is_in_study(cluster.spec, trial); });
  // An edit that is undone brings back trials on top of those that took their places.
  require(counted == cluster.spec.trials.value_or(counted) ||
              (cluster.revision > 1 && counted > cluster.spec.trials),
          "the study has as many trials as it asked for");
  require(store.progress.finished() == trials, "every trial finishes");
  std::map<RunId, AttemptId> successes;
  for (const auto& [id, attempt] : store.attempts) {
    require(attempt.ending != Ending::Open, "no attempt stays open");
    if (attempt.ending == Ending::Exited)
      require(successes.emplace(attempt.run, id).second, "no result counts twice");
  }
  for (const Trial& trial : store.trials) {
    require(trial.repeats() == cluster.spec.runs_per_trial() || cluster.revision > 0,
            "a trial has all of its repeats");
    for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat)
      check_run(cluster, id, successes);
    check_mean(trial);
  }
  check_winners(cluster);
}

}  // namespace assay::sim
