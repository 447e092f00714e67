#include "driver/core/keeping.hpp"

#include <algorithm>

#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

std::set<TrialId> spared_among(const State& state, std::vector<TrialId> ranked) {
  const std::vector<Objective>& objectives = state.spec.objectives;
  ranked = best_first(state, std::move(ranked));
  std::int64_t places = *state.spec.keep_best;
  if (state.spec.retest && places > 0)
    places = std::max(places, state.spec.retest->top);  // Any may win.
  std::set<TrialId> spared(ranked.begin(), ranked.begin() + std::min(std::ssize(ranked), places));
  for (const TrialId id : objectives.size() > 1 ? ranked : std::vector<TrialId>()) {
    const auto beats_it = [&](TrialId other) {
      return dominates(state.trials[other].values, state.trials[id].values, objectives);
    };
    if (std::ranges::none_of(ranked, beats_it)) spared.insert(id);
  }
  // An heir that starts over needs them again.
  const auto spare_parent = [&](RunId heir) {
    if (const auto parent = state.trials[heir.trial].parent;
        parent && !is_finished(state.run(heir).state))
      spared.insert(*parent);
  };
  std::ranges::for_each(state.queue, spare_parent);
  std::ranges::for_each(state.paused, spare_parent);
  for (const auto& [id, attempt] : state.open) spare_parent(attempt.run);
  return spared;
}

void discard_the_rest(State& state) {
  const std::set<TrialId> spared =
      spared_among(state, {state.keepers.begin(), state.keepers.end()});
  std::erase_if(state.keepers, [&](TrialId id) {
    if (spared.contains(id)) return false;
    for (const Trial trial = state.trials.copy_of(id); const Run& run : trial.runs) {
      if (is_finished(run.state))
        state.out.actions.emplace_back(Discard{run.earlier_folders + Strings{run.folder}});
    }
    return true;
  });
}

}  // namespace

void review_checkpoints(State& state, const Trial& trial) {
  if (!state.spec.keep_best) return;
  state.keepers.erase(trial.id);
  if (!is_finished(trial.state)) return;
  state.keepers.insert(trial.id);
  discard_the_rest(state);
}

void review_all_checkpoints(State& state) {
  if (!state.spec.keep_best) return;
  state.trials.for_each_outline([&](const Trial& trial) {
    if (is_finished(trial.state)) state.keepers.insert(trial.id);
  });
  discard_the_rest(state);
}

}  // namespace assay::core
