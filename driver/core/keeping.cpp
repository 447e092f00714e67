#include "driver/core/keeping.hpp"

#include <algorithm>

namespace assay::core {
namespace {

bool beats(const State& state, const Keeper& one, const Keeper& other) {
  return !one.values.empty() && !other.values.empty() &&
         dominates(one.values, other.values, state.spec.objectives);
}

void add_keeper(State& state, const Trial& trial) {
  Keeper added{.values = trial.values, .is_finalist = std::ssize(trial.runs) > trial.repeats()};
  added.is_on_front = state.spec.objectives.size() > 1 && !trial.values.empty();
  for (auto& [id, other] : state.keepers) {
    added.is_on_front = added.is_on_front && !beats(state, other, added);
    other.is_on_front = other.is_on_front && !beats(state, added, other);
  }
  state.keepers[trial.id] = std::move(added);
}

// Those that only it beat are back on the front.
void remove_keeper(State& state, TrialId id) {
  const auto removed = state.keepers.extract(id);
  if (!removed || !removed.mapped().is_on_front) return;
  for (auto& [other_id, other] : state.keepers) {
    const auto beats_it = [&, &own = other](const auto& rival) {
      return beats(state, rival.second, own);
    };
    if (beats(state, removed.mapped(), other))
      other.is_on_front = std::ranges::none_of(state.keepers, beats_it);
  }
}

// An heir that starts over needs its parent's checkpoints again.
std::set<TrialId> needed_parents(const State& state) {
  std::set<TrialId> parents;
  const auto note = [&](RunId heir) {
    if (const auto parent = state.trials[heir.trial].parent;
        parent && !is_finished(state.run(heir).state))
      parents.insert(*parent);
  };
  std::ranges::for_each(state.queue, note);
  std::ranges::for_each(state.paused, note);
  for (const auto& [id, attempt] : state.open) note(attempt.run);
  return parents;
}

std::set<TrialId> best_keepers(const State& state) {
  std::vector<std::pair<double, TrialId>> ranked;
  for (const auto& [id, keeper] : state.keepers) {
    if (!keeper.values.empty())
      ranked.emplace_back(to_loss(state.spec.objectives.front().direction, keeper.values.front()),
                          id);
  }
  std::int64_t places = *state.spec.keep_best;
  // Any of a retest's finalists may win.
  if (state.spec.retest && places > 0) places = std::max(places, state.spec.retest->top);
  const auto end = ranked.begin() + std::min(std::ssize(ranked), places);
  std::ranges::nth_element(ranked, end);
  std::set<TrialId> best;
  for (auto entry = ranked.begin(); entry != end; ++entry) best.insert(entry->second);
  return best;
}

void discard(State& state, TrialId id) {
  const Trial trial = state.trials.copy_of(id);
  for (RunId run_id{id, 0}; run_id.repeat < std::ssize(trial.runs); ++run_id.repeat) {
    const Run& run = trial.runs[run_id.repeat];
    if (!is_finished(run.state)) continue;
    // It is ordered again after a restart, since a crash may have come before the deletion.
    state.out.actions.emplace_back(Discard{run.folders()});
    if (run.has_lost_checkpoints) continue;
    state.run(run_id).has_lost_checkpoints = true;
    state.out.trials.insert(id);
  }
}

void discard_the_rest(State& state, const std::set<TrialId>& parents) {
  const std::set<TrialId> best = best_keepers(state);
  std::erase_if(state.keepers, [&](const auto& entry) {
    const auto& [id, keeper] = entry;
    // A finalist of an earlier retest stays in the running when the study is extended.
    const bool may_win = keeper.is_on_front || (keeper.is_finalist && state.spec.keep_best > 0);
    if (may_win || best.contains(id) || parents.contains(id)) return false;
    discard(state, id);
    return true;
  });
}

}  // namespace

void review_checkpoints(State& state, const Trial& trial) {
  if (!state.spec.keep_best) return;
  remove_keeper(state, trial.id);
  if (!is_finished(trial.state)) return;
  add_keeper(state, trial);
  discard_the_rest(state, needed_parents(state));
}

void review_all_checkpoints(State& state) {
  if (!state.spec.keep_best) return;
  const std::set<TrialId> parents = needed_parents(state);
  for (TrialId id = 0; id < state.trials.size(); ++id) {
    const Trial trial = state.trials.copy_of(id);
    if (!is_finished(trial.state) || state.keepers.contains(id)) continue;
    add_keeper(state, trial);
    discard_the_rest(state, parents);
  }
}

}  // namespace assay::core
