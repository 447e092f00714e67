#include "tests/simulator/memory_store.hpp"

#include <set>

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
    require(!is_finished(store.trials.at(attempt.run.trial).state),
            "a finished trial is not run again");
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
    if (is_finished(stored.state) && stored.state != TrialState::Failed) {
      require(stored.state == trial.state && stored.values == trial.values,
              "a recorded result never changes");
    }
    stored = trial;
  }
  for (const Attempt& attempt : changes.attempts) {
    require(attempts[attempt.id].ending == Ending::Open, "a closed attempt never changes");
    attempts[attempt.id] = attempt;
  }
  for (const Executor& executor : changes.executors) executors[executor.id] = executor;
  for (const PointChange& change : changes.points) {
    if (change.erase_all) curves.erase(change.run);
    for (const Point& point : change.points) add_point(curves[change.run], point);
  }
  check_consistency(*this);
}

StoredStudy MemoryStore::load() const {
  StoredStudy stored{.progress = progress, .trials = trials};
  for (const auto& [id, attempt] : attempts) {
    if (attempt.ending == Ending::Open) stored.open_attempts.push_back(attempt);
  }
  for (const auto& [id, executor] : executors) stored.executors.push_back(executor);
  for (const auto& [run, curve] : curves) {
    if (!is_finished(trials.at(run.trial).state)) stored.curves[run] = {curve};
  }
  return stored;
}

}  // namespace assay::sim
