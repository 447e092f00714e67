#include "driver/core/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "driver/core/keeping.hpp"
#include "driver/core/means.hpp"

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
  if (state.unborn) state.progress.total = state.trials.size() + *state.unborn;
}

// What the user adds, or runs again by itself, goes straight to the end.
void set_out(const State& state, const Trial& trial, Run& run) {
  run.reached = trial.first_step;
  if (!state.spec.stopping.pauses || !state.options.searches || trial.origin != Origin::Search ||
      run.is_retest)
    return;
  run.budget = state.stopper->first_budget(trial.id, trial.first_step);
  for (const Run& other : trial.runs) {  // It catches up with the others.
    if (other.state == TrialState::Completed) {
      run.budget = INFINITY;
    } else if (!is_finished(other.state)) {
      run.budget = std::max(run.budget, other.budget);
    }
  }
}

std::vector<MetricHistory> histories_of(const State& state, RunId id) {
  const auto track = state.tracks.find(id);
  if (track == state.tracks.end()) return std::vector<MetricHistory>(state.spec.objectives.size());
  return track->second.histories();
}

void close_tracks(State& state, const Trial& trial) {
  std::vector<Curve> curves;
  for (const RunId id : repeats_of(trial)) {
    const auto track = state.tracks.extract(id);
    if (state.stopper && track && gives_value(state.run(id).state))
      curves.push_back(track.mapped().first_curve());
  }
  if (!curves.empty() && gives_value(trial.state))
    state.stopper->observe_curve(mean_of_bests(curves, state.spec.objectives.front().direction));
}

}  // namespace

TrialId create_trial(State& state, Candidate candidate, Origin origin) {
  const TrialId id = state.trials.size();

  Trial trial{.id = id,
              .revision = state.options.revision,
              .origin = origin,
              .variant = std::move(candidate.variant),
              .key = candidate.key,
              .params = std::move(candidate.params),
              .method = std::move(candidate.method),
              .parent = candidate.parent};
  if (trial.parent) trial.first_step = state.run({*trial.parent, 0}).budget.value_or(0);
  for (const std::int64_t seed : state.seeds) {
    state.queue.insert({id, std::ssize(trial.runs)});
    trial.runs.push_back(
        {.seed = seed, .folder = folder_of_run(id, seed, state.seeds.size() == 1)});
    set_out(state, trial, trial.runs.back());
  }
  show(state, trial);
  state.trials.add(std::move(trial));
  state.keys.insert(candidate.key);

  ++state.progress.count(TrialState::Queued);
  state.out.trials.insert(id);
  if (origin == Origin::Search) {
    ++state.searched;
    if (state.unborn > 0) --*state.unborn;
  }
  update_total(state);
  return id;
}

void add_run(State& state, TrialId id, std::int64_t seed, bool is_retest) {
  Trial& trial = state.trials[id];
  if (std::ranges::count(trial.runs, seed, &Run::seed) > 0) return;
  trial.runs.push_back(
      {.seed = seed, .folder = folder_of_run(id, seed, false), .is_retest = is_retest});
  set_out(state, trial, trial.runs.back());
  set_run_state(state, {id, std::ssize(trial.runs) - 1}, TrialState::Queued);
}

void top_up(State& state, const Trial& trial) {
  // Drawn seeds change with the study's own, which is no reason to run anything again.
  std::int64_t missing =
      state.spec.repeats.listed.empty() ? state.spec.repeats.count - trial.repeats() : INT64_MAX;
  for (const std::int64_t seed : state.seeds) {
    if (std::ranges::count(trial.runs, seed, &Run::seed) == 0 && missing-- > 0)
      add_run(state, trial.id, seed, false);
  }
}

bool has_observer(const State& state) { return state.stopper || state.sampler->learns(); }

void show(State& state, const Trial& trial) {
  if (!has_observer(state)) return;
  const Observation observation = observation_of(trial);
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
  Trial& trial = state.trials[id.trial];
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
  state.out.trials.insert(id.trial);
  if (state.run(id).is_retest) return review_checkpoints(state, trial);

  --state.progress.count(trial.state);
  aggregate(trial);
  ++state.progress.count(trial.state);

  if (state.progress.best == trial.id) {  // Only a retry or a new repeat reopens the best trial.
    state.progress.best.reset();
    state.trials.for_each_summary([&](const Trial& other) { consider_for_best(state, other); });
  }
  consider_for_best(state, trial);
  if (is_finished(trial.state)) trial.finished_as = ++state.last_finished_as;
  if (next != TrialState::Running) show(state, trial);
  review_checkpoints(state, trial);
}

void finish_run(State& state, RunId id, TrialState ending, std::string reason) {
  Run& run = state.run(id);
  run.reason = std::move(reason);
  if (gives_value(ending)) evaluate(run, histories_of(state, id), state.spec.objectives);
  if (run.is_retest) state.tracks.erase(id);
  state.rank_curves.erase(id);
  set_run_state(state, id, ending);
  const bool ends_trial = !run.is_retest && is_finished(state.trials[id.trial].state);
  if (ends_trial) close_tracks(state, state.trials[id.trial]);
  state.out.actions.emplace_back(Announce{id, ends_trial});
}

void start_over(State& state, RunId id) {
  Run& run = state.run(id);
  run = {.seed = run.seed,
         .attempts = run.attempts,
         .failures = run.failures,
         .failed_attempt = run.attempts,
         .folder = run.folder,
         .folder_in_doubt = run.folder_in_doubt,
         .earlier_folders = run.earlier_folders,
         .is_retest = run.is_retest};
  state.tracks.erase(id);
  state.rank_curves.erase(id);
  set_out(state, state.trials[id.trial], run);
  state.out.points.push_back({.run = id, .erase_all = true});
  set_run_state(state, id, TrialState::Queued);
}

void retry_trial(State& state, TrialId id, bool only_failed) {
  for (RunId run{id, 0}; run.repeat < std::ssize(state.trials[id].runs); ++run.repeat) {
    const bool is_in_doubt = !only_failed && state.run(run).is_in_doubt();
    if (!is_in_doubt &&
        state.run(run).state < (only_failed ? TrialState::Failed : TrialState::Stopped))
      continue;
    state.run(run).failures = 0;
    start_over(state, run);
  }
}

bool has_every_parameter(const Space& space, const Trial& trial) {
  const auto is_given = [&](const Parameter& parameter) {
    // Rows may leave a key out, and a condition may leave the whole parameter out.
    return parameter.condition || parameter.outputs.size() > 1 ||
           find_field(trial.params, space.names[parameter.outputs.front()]) != nullptr;
  };
  return std::ranges::all_of(space.parameters, is_given);
}

bool has_every_parameter(const State& state, const Trial& trial) {
  return trial.revision == state.options.revision || has_every_parameter(state.spec.space, trial);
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

std::vector<TrialId> best_first(const State& state, std::vector<TrialId> ids) {
  std::vector<std::pair<double, TrialId>> ranked;
  for (const TrialId id : std::exchange(ids, {})) {
    if (const auto values = state.trials.copy_of(id).values; !values.empty())
      ranked.emplace_back(to_loss(state.spec.objectives.front().direction, values.front()), id);
  }
  std::ranges::sort(ranked);
  for (const auto& [loss, id] : ranked) ids.push_back(id);
  return ids;
}

void count_remaining(State& state) {
  state.unborn = state.exhausted ? 0 : state.sampler->size();
  if (state.unborn > 0) {
    state.trials.for_each([&](const Trial& trial) {
      if (state.sampler->covers({trial.params, trial.key, trial.variant})) --*state.unborn;
    });
  }
  if (const auto budget = state.spec.trials) {
    state.unborn = std::min(state.unborn.value_or(*budget), *budget - state.searched);
  }
  if (state.unborn && *state.unborn < 0) state.unborn = 0;
  update_total(state);
  state.out.progress = true;
}

void evaluate(Run& run, const std::vector<MetricHistory>& histories,
              const std::vector<Objective>& objectives) {
  run.values.clear();
  run.peak.reset();
  run.steps = std::ssize(histories.front().curve);
  std::vector<double> values;
  for (std::size_t index = 0; index < objectives.size(); ++index) {
    const Objective& objective = objectives[index];
    const bool timed = objective.metric == kSecondsMetric;
    // A stopped run would win on time without having done the work.
    if (timed ? run.stop.has_value() : histories[index].curve.empty()) return;
    values.push_back(timed ? run.seconds
                           : value_by(objective.use, run, histories[index], objective));
    if (!std::isfinite(values.back())) return;
  }
  run.values = std::move(values);
  if (run.steps > 0) run.peak = value_by(Use::Best, run, histories.front(), objectives.front());
}

double value_by(Use use, const Run& run, const MetricHistory& history, const Objective& objective) {
  const auto last = run.metrics.find(objective.metric);
  return history.summarize(
      use, objective.direction,
      last != run.metrics.end() ? last->second.value : history.curve.back().value);
}

void aggregate(Trial& trial) {
  const auto any_is = [&](TrialState state) {
    return std::ranges::any_of(
        trial.runs, [&](const Run& run) { return run.state == state && !run.is_retest; });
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
  const auto counts = [](const Run& run) { return !run.values.empty() && !run.is_retest; };
  const auto valued = static_cast<double>(std::ranges::count_if(trial.runs, counts));
  for (const Run& run : trial.runs) {
    if (!counts(run)) continue;
    trial.values.resize(std::max(trial.values.size(), run.values.size()));
    for (std::size_t index = 0; index < run.values.size(); ++index) {
      trial.values[index] += run.values[index] / valued;
    }
    if (run.peak) trial.peak = trial.peak.value_or(0) + *run.peak / valued;
  }
}

}  // namespace assay::core
