#include "driver/core/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "driver/core/keeping.hpp"

namespace assay::core {
namespace {

bool reaches_targets(const Trial& trial, const std::vector<Objective>& objectives) {
  bool any = false;
  for (std::size_t index = 0; index < objectives.size(); ++index) {
    const Objective& objective = objectives[index];
    if (!objective.target) continue;
    if (is_better(objective.direction, *objective.target, trial.values[index])) return false;
    any = true;
  }
  return any;
}

void update_total(State& state) {
  state.progress.total.reset();
  if (state.unborn) state.progress.total = std::ssize(state.trials) + *state.unborn;
}

// What the user adds, or runs again by itself, goes straight to the end.
void set_out(const State& state, const Trial& trial, Run& run) {
  run.reached = trial.first_step;
  if (state.spec.stopping.pauses && state.mandate.searches && trial.origin == Origin::Search)
    run.budget = state.stopper->first_budget(trial.id, trial.first_step);
}

std::vector<Curve> curves_of(const State& state, RunId id) {
  const auto track = state.tracks.find(id);
  if (track == state.tracks.end()) return std::vector<Curve>(state.spec.objectives.size());
  return track->second.curves();
}

}  // namespace

TrialId create_trial(State& state, Candidate candidate, Origin origin) {
  const TrialId id = std::ssize(state.trials);
  const Run run{.seed = seed_of_repeat(state.progress.seed, 0),
                .folder = fmt::format("{}/{}", layout::kTrials, id)};
  state.trials.push_back({.id = id,
                          .revision = state.mandate.revision,
                          .origin = origin,
                          .variant = std::move(candidate.variant),
                          .key = candidate.key,
                          .params = std::move(candidate.params),
                          .runs = {run},
                          .method = std::move(candidate.method),
                          .parent = candidate.parent});
  Trial& trial = state.trials.back();
  if (trial.parent) trial.first_step = state.run({*trial.parent, 0}).budget.value_or(0);
  set_out(state, trial, trial.runs.front());
  show(state, id);
  state.keys.insert(candidate.key);
  state.queue.insert({id, 0});
  ++state.progress.count(TrialState::Queued);
  state.out.trials.insert(id);
  if (origin == Origin::Search) {
    ++state.searched;
    if (state.unborn > 0) --*state.unborn;
  }
  update_total(state);
  return id;
}

void show(State& state, TrialId id) {
  if (!state.stopper && !state.sampler->learns()) return;
  const Trial& trial = state.trials[id];
  const Run& run = trial.runs.front();
  const Observation observation{.trial = id,
                                .params = trial.params,
                                .key = trial.key,
                                .state = trial.state,
                                .values = trial.values,
                                .marks = run.marks,
                                .reached = run.reached,
                                .budget = run.budget,
                                .parent = trial.parent,
                                .has_reported = run.steps > 0,
                                .is_blameless = run.failures == 0};
  if (state.stopper) state.stopper->observe(observation);
  if (state.sampler->learns()) state.sampler->observe(observation);
}

void pause_run(State& state, RunId id, std::string reason) {
  state.run(id).stop.reset();
  state.run(id).reason = std::move(reason);
  set_run_state(state, id, TrialState::Paused);
  state.note(fmt::format("trial {} is paused: {}", id.trial, state.run(id).reason));
}

void set_run_state(State& state, RunId id, TrialState next) {
  Trial& trial = state.trials.at(id.trial);
  state.run(id).state = next;
  if (next == TrialState::Queued) {
    state.queue.insert(id);
  } else {
    state.queue.erase(id);
  }
  if (next == TrialState::Paused) {
    state.paused.insert(id);
  } else {
    state.paused.erase(id);
  }
  --state.progress.count(trial.state);
  aggregate(trial);
  ++state.progress.count(trial.state);
  state.out.trials.insert(id.trial);

  if (state.progress.best == trial.id) {  // Only a retry reopens the best trial.
    state.progress.best.reset();
    for (const Trial& other : state.trials) consider_for_best(state, other);
  }
  consider_for_best(state, trial);
  if (is_finished(trial.state)) trial.finished_as = ++state.last_finished_as;
  if (next != TrialState::Running) show(state, id.trial);
  review_checkpoints(state, trial);
}

void finish_run(State& state, RunId id, TrialState ending, std::string reason) {
  Run& run = state.run(id);
  run.reason = std::move(reason);
  if (gives_value(ending)) {
    const std::vector<Curve> curves = curves_of(state, id);
    evaluate(run, curves, state.spec.objectives);
    if (state.stopper) state.stopper->observe_curve(curves.front());
  }
  state.tracks.erase(id);
  state.rank_curves.erase(id);
  set_run_state(state, id, ending);
  state.out.actions.emplace_back(Announce{id});
}

void start_over(State& state, RunId id) {
  Run& run = state.run(id);
  run = {.seed = run.seed,
         .attempts = run.attempts,
         .failures = run.failures,
         .failed_attempt = run.attempts,
         .folder = run.folder,
         .folder_in_doubt = run.folder_in_doubt,
         .earlier_folders = run.earlier_folders};
  state.tracks.erase(id);
  state.rank_curves.erase(id);
  set_out(state, state.trials[id.trial], run);
  state.out.points.push_back({.run = id, .erase_all = true});
  set_run_state(state, id, TrialState::Queued);
}

void retry_trial(State& state, TrialId id) {
  for (RunId run{id, 0}; run.repeat < std::ssize(state.trials.at(id).runs); ++run.repeat) {
    if (state.run(run).state == TrialState::Completed) continue;
    state.run(run).failures = 0;
    start_over(state, run);
  }
}

Strings missing_objectives(const State& state, RunId id) {
  Strings missing;
  for (const Objective& objective : state.spec.objectives) {
    if (objective.metric != kSecondsMetric && !state.run(id).metrics.contains(objective.metric)) {
      missing.push_back(objective.metric);
    }
  }
  return missing;
}

void consider_for_best(State& state, const Trial& trial) {
  if (trial.values.empty()) return;
  state.target_reached = state.target_reached || reaches_targets(trial, state.spec.objectives);
  if (const auto best = state.progress.best) {
    const double record = state.trials[*best].values.front();
    const bool wins =
        trial.values.front() == record
            ? trial.id < *best
            : is_better(state.spec.objectives.front().direction, trial.values.front(), record);
    if (!wins) return;
  }
  state.progress.best = trial.id;
}

void count_remaining(State& state) {
  state.unborn = state.exhausted ? 0 : state.sampler->size();
  if (state.unborn > 0) {
    *state.unborn -= std::ranges::count_if(state.trials, [&](const Trial& trial) {
      return state.sampler->covers({trial.params, trial.key, trial.variant});
    });
  }
  if (const auto budget = state.spec.trials) {
    state.unborn = std::min(state.unborn.value_or(*budget), *budget - state.searched);
  }
  if (state.unborn && *state.unborn < 0) state.unborn = 0;
  update_total(state);
  state.out.progress = true;
}

void evaluate(Run& run, const std::vector<Curve>& curves,
              const std::vector<Objective>& objectives) {
  run.values.clear();
  run.peak.reset();
  run.steps = std::ssize(curves.front());
  std::vector<double> values;
  for (std::size_t index = 0; index < objectives.size(); ++index) {
    const Objective& objective = objectives[index];
    const bool timed = objective.metric == kSecondsMetric;
    // A stopped run would win on time without having done the work.
    if (timed ? run.stop.has_value() : curves[index].empty()) return;
    values.push_back(timed ? run.seconds
                           : summarize(curves[index], objective.use, objective.direction));
    if (std::isnan(values.back())) return;
  }
  run.values = std::move(values);
  if (!curves.front().empty()) {
    run.peak = summarize(curves.front(), Use::Best, objectives.front().direction);
  }
}

void aggregate(Trial& trial) {
  const auto any_is = [&](TrialState state) {
    return std::ranges::count(trial.runs, state, &Run::state) > 0;
  };
  for (const TrialState state :
       {TrialState::Running, TrialState::Queued, TrialState::Paused, TrialState::Diverged,
        TrialState::Stopped, TrialState::Completed, TrialState::Failed}) {
    trial.state = state;
    if (any_is(state)) break;
  }
  trial.values.clear();
  trial.peak.reset();
  if (!gives_value(trial.state)) return;
  const auto valued = static_cast<double>(
      std::ranges::count_if(trial.runs, [](const Run& run) { return !run.values.empty(); }));
  for (const Run& run : trial.runs) {
    trial.values.resize(std::max(trial.values.size(), run.values.size()));
    for (std::size_t index = 0; index < run.values.size(); ++index) {
      trial.values[index] += run.values[index] / valued;
    }
    if (run.peak) trial.peak = trial.peak.value_or(0) + *run.peak / valued;
  }
}

}  // namespace assay::core
