#include "driver/core/means.hpp"

#include <algorithm>

namespace assay::core {
namespace {

// A rung counts once every run that is still on its way has passed it.
Curve mean_rung_values(const Trial& trial) {
  struct Sum {
    double total = 0;
    double count = 0;
    std::int64_t awaited = 0;
  };
  std::map<double, Sum> sums;
  std::int64_t awaited = 0;
  for (const Run& run : trial.runs) {
    if (run.is_retest || (run.state == TrialState::Failed && trial.state != run.state)) continue;
    const bool is_awaited = run.state != TrialState::Completed && run.state != TrialState::Failed;
    awaited += is_awaited ? 1 : 0;
    for (const auto& [step, value] : run.rung_values) {
      Sum& sum = sums[step];
      sum = {sum.total + value, sum.count + 1, sum.awaited + (is_awaited ? 1 : 0)};
    }
  }
  Curve rung_values;
  for (const auto& [step, sum] : sums) {
    if (sum.awaited == awaited) rung_values.push_back({step, sum.total / sum.count});
  }
  return rung_values;
}

}  // namespace

std::vector<RunId> repeats_of(const Trial& trial) {
  std::vector<RunId> ids;
  for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) {
    if (!trial.runs[id.repeat].is_retest) ids.push_back(id);
  }
  return ids;
}

Observation observation_of(const Trial& trial) {
  const Run& typical = *std::ranges::find(trial.runs, trial.state, &Run::state);
  Observation observation{.trial = trial.id,
                          .params = trial.params,
                          .key = trial.key,
                          .state = trial.state,
                          .values = trial.values,
                          .rung_values = mean_rung_values(trial),
                          .budget = typical.budget,
                          .parent = trial.parent,
                          .first_step = trial.first_step,
                          .is_blameless = true};
  const auto repeats = static_cast<double>(trial.repeats());
  for (const Run& run : trial.runs) {
    if (run.is_retest) continue;
    observation.reached += run.reached / repeats;
    observation.seconds += run.seconds / repeats;
    observation.has_reported = observation.has_reported || run.steps > 0;
    observation.is_blameless = observation.is_blameless && run.failures == 0;
  }
  return observation;
}

std::optional<StepResult> mean_standing(State& state, RunId id, const StepResult& own) {
  const Trial& trial = state.trials[id.trial];
  if (trial.repeats() == 1) return own;
  StepResult mean{own.previous_step, own.step};
  std::vector<Track*> tracks;
  for (const RunId other : repeats_of(trial)) {
    const TrialState now = state.run(other).state;
    if (now == TrialState::Failed) continue;
    const auto track = state.tracks.find(other);
    if (track == state.tracks.end()) return std::nullopt;
    tracks.push_back(&track->second);
    if (other != id && !is_finished(now))
      mean.step = std::min(mean.step, track->second.judged_step());
  }
  if (mean.step <= mean.previous_step) return std::nullopt;
  for (Track* track : tracks) {
    const auto part = track->standing_by(mean.step, state.spec.objectives.front().direction);
    if (!part || !std::isfinite(part->value)) return std::nullopt;
    mean.value += part->value / static_cast<double>(tracks.size());
    mean.best += part->best / static_cast<double>(tracks.size());
  }
  return mean;
}

Curve mean_of_bests(const std::vector<Curve>& curves, Direction direction) {
  if (curves.empty() || std::ranges::any_of(curves, &Curve::empty)) return {};
  Curve mean =
      *std::ranges::min_element(curves, {}, [](const Curve& curve) { return curve.back().step; });
  for (Sample& sample : mean) sample.value = 0;
  for (const Curve& curve : curves) {
    auto next = curve.begin();
    double best = next->value;
    for (Sample& sample : mean) {
      for (; next != curve.end() && next->step <= sample.step; ++next) {
        if (is_better(direction, next->value, best)) best = next->value;
      }
      sample.value += best / static_cast<double>(curves.size());
    }
  }
  return mean;
}

}  // namespace assay::core
