#include "driver/core/results.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "driver/core/attempts.hpp"
#include "driver/core/means.hpp"
#include "driver/core/series.hpp"
#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

// With no progress in between, this many lost executors are the trial's doing.
constexpr std::int64_t kMostLosses = 5;

// It was told where to end, and does so by itself.
bool ends_at_rung(const State& state, const Run& run) {
  return state.spec.stopping.by_budget && run.budget && std::isfinite(*run.budget);
}

void mark_rungs(State& state, RunId id, const StepResult& standing) {
  Run& run = state.run(id);
  const Ladder& ladder = state.stopper->ladder();
  const std::size_t before = run.rung_values.size();
  const double last =
      run.rung_values.empty() ? state.trials[id.trial].first_step : run.rung_values.back().step;
  // One that overshoots its pause has not earned a mark further on.
  const double end = std::min(standing.step, run.budget.value_or(INFINITY));
  for (auto rung = std::ranges::upper_bound(ladder.rungs, last);
       rung != ladder.rungs.end() && *rung <= end; ++rung) {
    run.rung_values.push_back({*rung, ladder.compares_latest ? standing.value : standing.best});
  }
  if (run.rung_values.size() > before) show(state, state.trials[id.trial]);
}

// Repeats that a finished trial has gained are there to be measured.
bool is_open_to_judgment(const Trial& trial, const Run& run) {
  return trial.finished_as == 0 || trial.repeats() == 1 || run.budget;
}

void consult_stopper(State& state, RunId id, StepResult standing) {
  standing.trial = id.trial;
  standing.steps_left = steps_left_per_repeat(state);
  const Verdict verdict = state.stopper->judge(standing);
  if (verdict.budget) {
    state.run(id).budget = verdict.budget;
    show(state, state.trials[id.trial]);
  }
  if (verdict.decision == Decision::Continue) return;
  stop_trial(state, id.trial,
             {verdict.reason, standing.step, verdict.value, verdict.threshold,
              verdict.decision == Decision::Pause ? TrialState::Paused : TrialState::Stopped});
}

void stop_past_max_steps(State& state, RunId id, double step, std::optional<double> value) {
  stop_run(
      state, id,
      {fmt::format("step {} {}", step, kPastMaxSteps), step, value, state.spec.stopping.max_steps});
}

void judge(State& state, RunId id, const StepResult& standing) {
  const Trial& trial = state.trials[id.trial];
  const Run& run = state.run(id);
  const double last_step = state.spec.stopping.max_steps.value_or(INFINITY);
  if (standing.step > last_step)
    return stop_past_max_steps(state, id, standing.step, standing.value);
  if (!is_comparable(state, id)) return;
  if (!state.stopper || run.is_retest || (ends_at_rung(state, run) && standing.step <= *run.budget))
    return;
  mark_rungs(state, id, standing);
  if (run.stop || standing.step == last_step || !is_open_to_judgment(trial, run)) return;

  if (state.spec.stopping.pauses && trial.repeats() > 1) {
    // Each waits at the rung, where the mean decides for all of them.
    if (standing.step >= run.budget.value_or(INFINITY))
      stop_run(state, id,
               {fmt::format("it waits at step {}", standing.step),
                standing.step,
                {},
                {},
                TrialState::Paused});
  } else if (const auto mean = mean_standing(state, id, standing)) {
    consult_stopper(state, id, *mean);
  }
}

void record_point(State& state, RunId id, const Point& point) {
  Run& run = state.run(id);
  run.metrics[point.name] = {point.step, point.value};

  const std::vector<Objective>& objectives = state.spec.objectives;
  const auto objective = std::ranges::find(objectives, point.name, &Objective::metric);
  if (objective == objectives.end() || point.name == kSecondsMetric) return;
  Track& track =
      state.tracks.try_emplace(id, std::vector<MetricHistory>(objectives.size())).first->second;
  // Marks are kept for a run that pauses, since it has been promoted by them.
  if (point.supersedes_from && objective == objectives.begin() && !state.spec.stopping.pauses) {
    if (std::erase_if(run.rung_values,
                      [&](const Sample& mark) { return mark.step >= *point.supersedes_from; }) > 0)
      show(state, state.trials[id.trial]);
  }
  const double furthest = track.furthest_step();
  const auto standing = track.add(objective - objectives.begin(), point, objective->direction);
  if (track.furthest_step() > furthest) run.losses = 0;
  const bool is_first = std::exchange(run.steps, std::ssize(track.first_curve())) == 0;
  charge(state, run, track.furthest_step());
  if (is_first && state.trials[id.trial].parent) show(state, state.trials[id.trial]);

  if (track.histories()[objective - objectives.begin()].curve.empty()) {
    // It has reported only NaN so far, which is how a mean over no episodes starts.
    if (point.step > state.spec.stopping.max_steps.value_or(INFINITY))
      stop_past_max_steps(state, id, point.step, {});
  } else if (!std::isfinite(point.value)) {
    diverge(state, id, point);
  } else if (standing && (!run.stop || run.stop->state == TrialState::Paused)) {
    judge(state, id, *standing);
  }
}

// Its steps are its own affair: it may have printed one value, with none.
void pause_at_budget(State& state, RunId id) {
  Run& run = state.run(id);
  const Objective& objective = state.spec.objectives.front();
  const auto track = state.tracks.find(id);
  const Use use = state.stopper->ladder().compares_latest ? Use::Last : Use::Best;
  const bool is_timed = objective.metric == kSecondsMetric;
  std::erase_if(run.rung_values, [&](const Sample& mark) { return mark.step >= *run.budget; });
  run.rung_values.push_back(
      {*run.budget,
       is_timed ? run.seconds : value_by(use, run, track->second.histories().front(), objective)});
  pause_run(state, id, fmt::format("it waits at step {}", *run.budget));
}

void fail_or_retry(State& state, RunId id, std::string reason) {
  Run& run = state.run(id);
  state.failed_after_reporting = state.failed_after_reporting || run.steps > 0;
  if (++run.failures > state.spec.retries) {
    finish_run(state, id, TrialState::Failed, std::move(reason));
    return;
  }
  state.note(fmt::format("trial {} failed and is retried ({} of {}): {}", id.trial, run.failures,
                         state.spec.retries, reason));
  start_over(state, id);
}

std::string explain_missing(const Strings& missing, const Outcome& outcome) {
  std::string text = fmt::format("it exited without reporting {}", join(missing, " or "));
  if (outcome.names_seen.empty() && outcome.advice.empty())
    return fmt::format(
        "{}, or any number. Print a line such as {}=0.5, or describe its line under "
        "`metrics.patterns`",
        text, missing[0]);
  Strings seen = outcome.names_seen;
  std::erase_if(seen, [&](const std::string& name) { return is_listed(name, missing); });
  if (!seen.empty()) text += ". It reported: " + join(seen, ", ");
  return outcome.advice.empty() ? text : text + ". " + outcome.advice;
}

std::string describe_gap(const State& state, const Run& run) {
  const auto last = run.metrics.find(state.spec.objectives.front().metric);
  if (last == run.metrics.end()) return "";
  return fmt::format(
      "its host was lost, and it reported nothing after it resumed. Its value is from step {}, "
      "the last that was saved. If it trained further, run it again with `assay retry`",
      last->second.step);
}

// A population is ranked by the weights that its members stopped with, which heirs will get.
void mark_last_value(State& state, RunId id) {
  Run& run = state.run(id);
  const auto last = run.metrics.find(state.spec.objectives.front().metric);
  if (state.stopper->ladder().compares_latest && !run.rung_values.empty() &&
      last != run.metrics.end())
    run.rung_values.back().value = last->second.value;
}

// An objective that the run has reported, but never as a number.
std::optional<Point> only_nan_of(const State& state, RunId id) {
  for (const Objective& objective : state.spec.objectives) {
    const auto last = state.run(id).metrics.find(objective.metric);
    if (last != state.run(id).metrics.end() && std::isnan(last->second.value) &&
        objective.metric != kSecondsMetric)
      return Point{objective.metric, last->second.step, NAN};
  }
  return std::nullopt;
}

}  // namespace

void record_points(State& state, RunId id, std::vector<Point> points) {
  state.run(id).points_received += std::ssize(points);
  std::vector<Point> recorded;
  recorded.reserve(points.size());
  for (Point& point : points) {
    if (!admit_point(state, id, point)) continue;
    record_point(state, id, point);
    if (point.role != PointRole::Summary) recorded.push_back(std::move(point));
  }
  state.out.points.push_back({.run = id, .points = std::move(recorded)});
  state.out.trials.insert(id.trial);
}

void diverge(State& state, RunId id, const Point& point) {
  stop_run(state, id,
           {fmt::format("{} became {} at step {}", point.name, point.value, point.step),
            point.step,
            {},
            {},
            TrialState::Diverged});
  // An ablation has a use for the other seeds. A search has none for this configuration.
  if (state.spec.variants.empty() && !state.run(id).is_retest)
    stop_trial(state, id.trial, {fmt::format("the run with seed {} diverged", state.run(id).seed)});
}

double next_decision(const State& state, RunId id, double judged_step) {
  const StoppingSpec& stopping = state.spec.stopping;
  const double past_the_end = std::nextafter(stopping.max_steps.value_or(INFINITY), INFINITY);
  if (!state.stopper || !stopping.waits || stopping.by_budget || state.run(id).is_retest)
    return past_the_end;
  return std::min(past_the_end, stopping.pauses ? state.run(id).budget.value_or(INFINITY)
                                                : state.stopper->next_decision(judged_step));
}

void settle(State& state, RunId id, const Outcome& outcome) {
  Run& run = state.run(id);
  const bool by_itself = outcome.ending <= Ending::TimedOut;
  if (const auto point = outcome.ending == Ending::Exited ? only_nan_of(state, id) : std::nullopt)
    diverge(state, id, *point);
  if (run.stop && (!by_itself || run.stop->state == TrialState::Diverged)) {
    const StopOrder order = *run.stop;
    if (order.state == TrialState::Paused) mark_last_value(state, id);
    return order.state == TrialState::Paused ? pause_run(state, id, order.reason)
                                             : finish_run(state, id, order.state, order.reason);
  }
  run.stop.reset();  // It ended before the order reached it.

  const Strings missing = missing_objectives(state, id);
  if (outcome.ending == Ending::Exited && missing.empty()) {
    if (state.spec.stopping.by_budget) charge(state, run, budget_of(state.spec, run).value_or(0));
    if (ends_at_rung(state, run)) return pause_at_budget(state, id);
    const std::string doubt = outcome.may_lack_last_report ? describe_gap(state, run) : "";
    if (!doubt.empty()) state.warn(fmt::format("trial {}: {}", id.trial, doubt));
    finish_run(state, id, TrialState::Completed, doubt);
  } else if (outcome.ending == Ending::Exited) {
    fail_or_retry(state, id, explain_missing(missing, outcome));
  } else if (by_itself) {
    fail_or_retry(state, id, outcome.detail);
  } else if (outcome.ending == Ending::Lost && ++run.losses >= kMostLosses) {
    finish_run(state, id, TrialState::Failed,
               fmt::format("its executor was lost {} times in a row, perhaps for lack of memory. "
                           "The last time: {}",
                           run.losses, outcome.detail));
  } else if (outcome.ending == Ending::Expired && ++run.losses >= kMostLosses) {
    finish_run(state, id, TrialState::Failed,
               fmt::format("its job ran out of time {} times in a row, and it saves no checkpoint. "
                           "Save one in {{checkpoint_dir}}, or raise the launcher's `time`",
                           run.losses));
  } else {
    state.note(fmt::format("trial {} is queued again: {}", id.trial, outcome.detail));
    set_run_state(state, id, TrialState::Queued);
  }
}

void charge(State& state, Run& run, double step) {
  if (step > run.reached) state.progress.steps += step - std::exchange(run.reached, step);
}

double steps_left(const State& state) {
  return state.spec.total_steps.value_or(INFINITY) - state.progress.steps;
}

double steps_left_per_repeat(const State& state) {
  return steps_left(state) / static_cast<double>(state.spec.repeats.count);
}

}  // namespace assay::core
