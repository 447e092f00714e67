#include "tests/simulator/memory_store.hpp"

#include <set>

#include "driver/core/values.hpp"
#include "tests/simulator/world.hpp"

namespace assay::sim {
namespace {

void check_consistency(const MemoryStore& store) {
  decltype(Progress::counts) counts{};
  for (const Trial& trial : store.trials) ++counts.at(static_cast<std::size_t>(trial.state));
  require(counts == store.progress.counts, "each trial is counted once");
  std::set<RunId> open;
  for (const auto& [id, attempt] : store.attempts) {
    if (attempt.ending != Ending::Open) continue;
    require(open.insert(attempt.run).second, "a run has one open attempt at most");
    require(!is_finished(store.trials.at(attempt.run.trial).runs.at(attempt.run.repeat).state),
            "a finished run is not run again");
  }
}

}  // namespace

void MemoryStore::commit(const Changes& changes) {
  require(changes.progress.commits == progress.commits + 1, "commits arrive in order");
  progress = changes.progress;
  for (const Trial& trial : changes.trials) {
    if (trial.id == std::ssize(trials)) trials.push_back(trial);
    Trial& stored = trials.at(trial.id);
    require(stored.key == trial.key, "a trial keeps its configuration");
    // A failure may be retried, when its executor turns out to be at fault.
    for (std::size_t repeat = 0; repeat < stored.runs.size(); ++repeat) {
      const Run& then = stored.runs[repeat];
      const Run& now = trial.runs.at(repeat);
      const bool was_edited_out = then.stop && then.stop->cause == StopCause::Edit;
      if (is_finished(then.state) && then.state != TrialState::Failed && !was_edited_out)
        require(then.state == now.state && then.values == now.values,
                "a recorded result never changes");
    }
    has_reopened_trial |= is_finished(stored.state) && !is_finished(trial.state);
    stored = trial;
  }
  for (const Attempt& attempt : changes.attempts) {
    require(attempts[attempt.id].ending == Ending::Open, "a closed attempt never changes");
    attempts[attempt.id] = attempt;
  }
  for (const Executor& executor : changes.executors) executors[executor.id] = executor;
  for (const PointChange& change : changes.points) {
    if (change.erase_all) curves.erase(change.run);
    if (auto moved = curves.extract(change.moved_from.value_or(RunId{-1})))
      curves[change.run] = std::move(moved.mapped());
    for (const Point& point : change.points) add_point(curves[change.run][point.name], point);
  }
  check_consistency(*this);
}

void MemoryStore::reconcile_with(const StudySpec& spec) {
  for (Trial& trial : trials) core::check_against_study(trial, spec);
}

StoredStudy MemoryStore::load(const std::vector<Objective>& objectives) const {
  StoredStudy stored{.progress = progress};
  for (const Trial& trial : trials) stored.trials.add(trial);
  for (const auto& [id, attempt] : attempts) {
    if (attempt.ending == Ending::Open) stored.open_attempts.push_back(attempt);
  }
  for (const auto& [id, executor] : executors) stored.executors.push_back(executor);
  for (auto [run, by_name] : curves) {
    const Trial& trial = trials.at(run.trial);
    if (run.repeat < 0) continue;
    if (is_finished(trial.state) && is_finished(trial.runs.at(run.repeat).state)) continue;
    for (const Objective& objective : objectives)
      stored.histories[run].push_back({by_name[objective.metric]});
  }
  return stored;
}

}  // namespace assay::sim
