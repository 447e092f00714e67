#include "driver/core/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay::core {
namespace {

// With no progress in between, this many lost executors are the trial's doing.
constexpr std::int64_t kMostLosses = 5;

// It was told where to end, and does so by itself.
bool ends_at_rung(const StudySpec& spec, const Run& run) {
  return spec.stopping.by_budget && run.budget && std::isfinite(*run.budget);
}

// Repeats that a finished trial has gained are there to be measured.
bool is_open_to_judgment(const Trial& trial, const Run& run) {
  return trial.finished_as == 0 || trial.repeats() == 1 || run.budget;
}

std::string explain_missing(const Strings& missing, const Outcome& outcome) {
  if (missing[0] == kPeakGpuMemoryMetric)
    return "peak_gpu_memory is unknown, since NVML listed none of its processes. Check that "
           "`nvidia-smi` shows them by their ids, which it may not do in a container";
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

std::string describe_gap(const Sample* last) {
  if (last == nullptr) return "";
  return fmt::format(
      "its host was lost, and it reported nothing after it resumed. Its value is from step {}, "
      "the last that was saved. If it trained further, run it again with `assay retry`",
      last->step);
}

}  // namespace

void Results::record_points(RunId id, std::vector<Point> points) {
  trials_.edit(id).points_received += std::ssize(points);
  std::vector<Point> recorded;
  recorded.reserve(points.size());
  for (Point& point : points) {
    if (!series_.admit(id, point)) continue;
    record_point(id, point);
    if (point.role != PointRole::Summary) recorded.push_back(std::move(point));
  }
  trials_.curves().unstored.push_back({.run = id, .points = std::move(recorded)});
}

void Results::record_point(RunId id, const Point& point) {
  Run& run = trials_.edit(id);
  const Sample previous = std::exchange(run.metrics[point.name], {point.step, point.value});

  const std::vector<Objective>& objectives = spec_.objectives;
  const auto objective = std::ranges::find(objectives, point.name, &Objective::metric);
  if (objective == objectives.end() || point.name == kSecondsMetric) return;
  if (spec_.stopping.pauses && objective == objectives.begin()) has_reported_.insert(id);
  Track& track = trials_.curves()
                     .tracks.try_emplace(id, std::vector<MetricHistory>(objectives.size()))
                     .first->second;
  // Rung values are kept for a run that pauses, since it has been promoted by them.
  if (point.supersedes_from && objective == objectives.begin() && !spec_.stopping.pauses) {
    if (std::erase_if(run.rung_values, [&](const Sample& at_rung) {
          return at_rung.step >= *point.supersedes_from;
        }) > 0)
      trials_.observe(trials_[id.trial]);
  }
  if (objective == objectives.begin() && !spec_.stopping.pauses)
    follow_passes(id, track, previous, point);
  const double furthest = track.furthest_step();
  const auto result = track.add(objective - objectives.begin(), point, objectives.front());
  if (track.furthest_step() > furthest) run.losses = 0;
  const bool is_first = std::exchange(run.steps, std::ssize(track.first_curve())) == 0;
  trials_.charge(id, track.furthest_step());
  if (is_first && trials_[id.trial].parent) trials_.observe(trials_[id.trial]);

  if (track.histories()[objective - objectives.begin()].curve.empty()) {
    // It has reported only NaN so far, which is how a mean over no episodes starts.
    if (point.step > spec_.stopping.max_steps.value_or(INFINITY))
      stop_past_max_steps(id, point.step, {});
  } else if (!std::isfinite(point.value)) {
    diverge(id, point);
  } else if (!result && objective == objectives.begin() && point.role != PointRole::Summary &&
             objective->window.is_set() &&
             point.step > spec_.stopping.max_steps.value_or(INFINITY)) {
    stop_past_max_steps(id, point.step, point.value);
  } else if (result && (!run.stop || run.stop->state == TrialState::Paused)) {
    judge(id, *result);
  }
}

void Results::follow_passes(RunId id, Track& track, const Sample& previous, const Point& point) {
  constexpr std::size_t kMostPasses = 100;
  Run& run = trials_.edit(id);
  const Curve& curve = track.first_curve();
  if (!policy_.traits().judges || curve.empty() || point.role != PointRole::Report ||
      point.supersedes_from.value_or(point.step) > curve.front().step) {
    // A new driver has only the stored curve, in which the passes lie over each other.
    if (!run.earlier_passes.empty() && !track.is_in_later_pass()) track.begin_pass();
  } else if (point.supersedes_from) {
    run.earlier_passes.clear();
    track.erase(0);
  } else if (previous.step > point.step && run.earlier_passes.size() < kMostPasses) {
    run.earlier_passes.push_back(std::exchange(run.rung_values, {}));
    track.begin_pass();
    trials_.observe(trials_[id.trial]);
  }
}

void Results::judge(RunId id, const StepResult& result) {
  const Trial& trial = trials_[id.trial];
  const Run& run = trials_.run(id);
  const double last_step = spec_.stopping.max_steps.value_or(INFINITY);
  if (result.step > last_step) return stop_past_max_steps(id, result.step, result.value);
  if (!series_.is_comparable(id)) return;
  if (result.error && !run.noise && policy_.traits().judges) {
    trials_.edit(id).noise = result.noise;
    if (result.noise > 0 && !policy_.traits().ladder.compares_latest) restate_rung_values(id);
    trials_.observe(trial);
  }
  if (!policy_.traits().judges || run.is_retest ||
      (ends_at_rung(spec_, run) && result.step <= *run.budget))
    return;
  record_rung_values(id, result);
  if (run.stop || trial.runs_to_end || result.step == last_step || !is_open_to_judgment(trial, run))
    return;

  if (spec_.stopping.pauses && trial.repeats() > 1) {
    // Each waits at the rung, where the mean decides for all of them.
    if (result.step >= run.budget.value_or(INFINITY))
      trials_.stop(id, {fmt::format("it waits at step {}", result.step),
                        result.step,
                        {},
                        {},
                        TrialState::Paused});
  } else if (const auto mean = mean_result(id, result)) {
    consult_policy(id, *mean);
  }
}

// The curve has turned out to be noisy, so what it had reached at the rungs so far was in part
// luck.
void Results::restate_rung_values(RunId id) {
  Track& track = *trials_.curves().find(id);
  const Curve bests = track.bests(spec_.objectives.front());
  for (Sample& at_rung : trials_.edit(id).rung_values) {
    const auto next = std::ranges::lower_bound(bests, at_rung.step, {}, &Sample::step);
    if (next != bests.end()) at_rung.value = next->value;
  }
}

void Results::record_rung_values(RunId id, const StepResult& result) {
  Run& run = trials_.edit(id);
  const Ladder& ladder = policy_.traits().ladder;
  const std::size_t before = run.rung_values.size();
  const double last =
      run.rung_values.empty() ? trials_[id.trial].first_step : run.rung_values.back().step;
  // One that overshoots its pause has not earned a rung value further on.
  const double end = std::min(result.step, run.budget.value_or(INFINITY));
  for (auto rung = std::ranges::upper_bound(ladder.rungs, last);
       rung != ladder.rungs.end() && *rung <= end; ++rung) {
    // Trials report at different steps, and a report must not be credited to a much earlier rung.
    const bool is_between = *rung > result.previous_step && std::isfinite(result.previous_step);
    if (ladder.compares_latest) {
      run.rung_values.push_back({*rung, result.value});
    } else if (is_between && *rung < result.step) {
      const double share = (*rung - result.previous_step) / (result.step - result.previous_step);
      run.rung_values.push_back({*rung, std::lerp(result.previous_best, result.best, share)});
    } else if (ladder.rung_after(*rung) > end) {
      run.rung_values.push_back({*rung, result.best});
    }
  }
  if (run.rung_values.size() > before) trials_.observe(trials_[id.trial]);
}

// The mean at the last step that all of the trial's runs have reached, if `own`, the news from one
// of them, has moved that step on.
std::optional<StepResult> Results::mean_result(RunId id, const StepResult& own) {
  const Trial& trial = trials_[id.trial];
  if (trial.repeats() == 1) return own;
  StepResult mean{own.previous_step, own.step};
  std::vector<Track*> tracks;
  for (const RunId other : repeats_of(trial)) {
    const TrialState now = trials_.run(other).state;
    if (now == TrialState::Failed) continue;
    Track* track = trials_.curves().find(other);
    if (track == nullptr || track->is_in_later_pass()) return std::nullopt;
    tracks.push_back(track);
    if (other != id && !is_finished(now)) mean.step = std::min(mean.step, track->judged_step());
  }
  if (mean.step <= mean.previous_step) return std::nullopt;
  for (Track* track : tracks) {
    const auto part = track->result_by(mean.step, spec_.objectives.front());
    if (!part || !std::isfinite(part->value)) return std::nullopt;
    mean.value += part->value / static_cast<double>(tracks.size());
    mean.best += part->best / static_cast<double>(tracks.size());
    mean.width = std::max(mean.width, part->width);
    if (part->error)
      mean.error =
          std::hypot(mean.error.value_or(0), *part->error / static_cast<double>(tracks.size()));
  }
  return mean;
}

void Results::consult_policy(RunId id, StepResult result) {
  // The policy is never told of a trial that an edit has outdated, so it cannot judge one.
  if (!trials_[id.trial].outdated.empty()) return;
  result.trial = id.trial;
  result.pass = trials_.run(id).earlier_passes.size();
  result.steps_left = trials_.affordable_steps();
  const Verdict verdict = policy_.judge(result);
  if (verdict.budget) {
    trials_.edit(id).budget = verdict.budget;
    trials_.observe(trials_[id.trial]);
  }
  if (verdict.decision == Decision::Continue) return;
  trials_.stop_repeats(
      id.trial, {verdict.reason, result.step, verdict.value, verdict.threshold,
                 verdict.decision == Decision::Pause ? TrialState::Paused : TrialState::Stopped});
}

void Results::stop_past_max_steps(RunId id, double step, std::optional<double> value) {
  trials_.stop(id, {fmt::format("step {} is past max_steps", step), step, value,
                    spec_.stopping.max_steps, TrialState::Stopped, StopCause::MaxSteps});
}

void Results::note_time(RunId id, double now, double since_start) {
  const Sample* last = last_report(trials_.run(id), spec_.objectives.front().metric);
  if (!spec_.stopping.pauses || last == nullptr || !has_reported_.contains(id)) return;
  FirstReport& first =
      first_reports_.try_emplace(id, FirstReport{last->step, now, since_start}).first->second;
  if (last->step <= first.step) return;
  if (first.interval == 0) first.interval = last->step - first.step;
  // Reports that come all at once took no time to speak of.
  const double steps_per_second = (last->step - first.step) / std::max(now - first.time, 1e-3);
  trials_.edit(id).start_steps =
      std::max(first.since_start * steps_per_second - first.interval, 0.0);
}

void Results::diverge(RunId id, const Point& point) {
  trials_.stop(id, {fmt::format("{} became {} at step {}", point.name, point.value, point.step),
                    point.step,
                    {},
                    {},
                    TrialState::Diverged,
                    StopCause::Unhealthy});
  // An ablation has a use for the other seeds. A search has none for this configuration.
  if (spec_.variants.empty() && !trials_.run(id).is_retest)
    trials_.stop_repeats(id.trial,
                         {.reason = fmt::format("the run with {} diverged",
                                                name_of_run(trials_[id.trial], trials_.run(id))),
                          .cause = StopCause::Unhealthy});
}

double Results::next_decision(RunId id, double judged_step) const {
  const StoppingSpec& stopping = spec_.stopping;
  const double past_the_end = std::nextafter(stopping.max_steps.value_or(INFINITY), INFINITY);
  if (!policy_.traits().judges || !stopping.waits || stopping.by_budget ||
      trials_.run(id).is_retest || trials_[id.trial].runs_to_end)
    return past_the_end;
  return std::min(past_the_end, stopping.pauses ? trials_.run(id).budget.value_or(INFINITY)
                                                : policy_.next_decision(judged_step));
}

void Results::end_attempt(RunId id, const Outcome& outcome) {
  Run& run = trials_.edit(id);
  first_reports_.erase(id);
  has_reported_.erase(id);
  const bool by_itself = has_ended_by_itself(outcome.ending);
  Strings missing;
  for (const Objective& objective : spec_.objectives) {
    if (objective.metric == kSecondsMetric) continue;
    const Sample* last = last_report(run, objective.metric);
    if (last == nullptr) missing.push_back(objective.metric);
    // It has reported the objective, but never as a number.
    if (last != nullptr && std::isnan(last->value) && outcome.ending == Ending::Exited)
      diverge(id, {objective.metric, last->step, NAN});
  }
  const Sample* last = last_report(run, spec_.objectives.front().metric);
  if (run.stop && (!by_itself || run.stop->state == TrialState::Diverged)) {
    const StopOrder order = *run.stop;
    if (order.state != TrialState::Paused) return trials_.finish(id, order.state, order.reason);
    // A population is ranked by the weights that its members stopped with, which children will get.
    if (policy_.traits().ladder.compares_latest && !spec_.objectives.front().window.is_set() &&
        !run.rung_values.empty() && last != nullptr)
      run.rung_values.back().value = last->value;
    return trials_.pause(id, order.reason);
  }
  run.stop.reset();  // It ended before the order reached it.

  if (outcome.ending == Ending::Exited && missing.empty()) {
    if (spec_.stopping.by_budget) trials_.charge(id, budget_of(spec_, run).value_or(0));
    if (ends_at_rung(spec_, run)) return pause_at_budget(id);
    const std::string doubt = outcome.may_lack_last_report ? describe_gap(last) : "";
    if (!doubt.empty()) outbox_.warn(fmt::format("trial {}: {}", id.trial, doubt));
    trials_.finish(id, TrialState::Completed, doubt);
    look_for_required_metrics(id, outcome);
  } else if (outcome.ending == Ending::Exited) {
    fail_or_retry(id, explain_missing(missing, outcome));
  } else if (by_itself) {
    fail_or_retry(id, outcome.detail);
  } else if (outcome.ending == Ending::Lost && ++run.losses >= kMostLosses) {
    trials_.finish(
        id, TrialState::Failed,
        fmt::format("its executor was lost {} times in a row, perhaps for lack of memory. "
                    "The last time: {}",
                    run.losses, outcome.detail));
  } else if (outcome.ending == Ending::Expired && ++run.losses >= kMostLosses) {
    trials_.finish(
        id, TrialState::Failed,
        fmt::format("its job ran out of time {} times in a row, and it saves no checkpoint. "
                    "Save one in {{checkpoint_dir}}, or raise the launcher's `time`",
                    run.losses));
  } else {
    outbox_.note(fmt::format("trial {} is queued again: {}", id.trial, outcome.detail));
    trials_.set_state(id, TrialState::Queued);
  }
}

// Its steps are its own affair: it may have printed one value, with none.
void Results::pause_at_budget(RunId id) {
  Run& run = trials_.edit(id);
  const Objective& objective = spec_.objectives.front();
  const Track* track = trials_.curves().find(id);
  const Use use = policy_.traits().ladder.compares_latest ? Use::Last : Use::Best;
  const bool is_timed = objective.metric == kSecondsMetric;
  std::erase_if(run.rung_values,
                [&](const Sample& at_rung) { return at_rung.step >= *run.budget; });
  run.rung_values.push_back(
      {*run.budget,
       is_timed ? run.seconds : value_by(use, run, track->histories().front(), objective)});
  trials_.pause(id, fmt::format("it waits at step {}", *run.budget));
}

// A misspelt name would otherwise show only at the end, when no trial is feasible.
void Results::look_for_required_metrics(RunId id, const Outcome& outcome) {
  const Run& run = trials_.run(id);
  Strings seen = outcome.names_seen;
  for (const auto& [name, sample] : run.metrics) {
    if (!is_listed(name, seen)) seen.push_back(name);
  }
  for (const std::string& name : spec_.required_metrics) {
    if (measured(run, name) || reported_.contains(name)) continue;
    bool is_known = run.metrics.contains(name);
    const bool is_first = !is_known && ++runs_lacking_[name] == 1;
    if (is_first) {
      trials_.table().for_each([&](const Trial& other) {
        is_known = is_known || other.runs.front().metrics.contains(name);
      });
    }
    if (is_known) {
      reported_.insert(name);
      continue;
    }
    Strings others = seen;
    std::erase_if(others,
                  [&](const std::string& other) { return is_listed(other, spec_.metrics.names); });
    const std::optional<std::string> meant = closest_name(name, others);
    const std::string text = fmt::format(
        "`require` names '{}', which trial {} did not report.{}", name, id.trial,
        meant ? fmt::format(" Did you mean '{}'?", *meant) : " It reported: " + join(seen, ", "));
    // Without a near miss, it may be that only some configurations report it.
    if (meant || runs_lacking_[name] == spec_.give_up_after * spec_.runs_per_trial()) {
      fatal_ = text;
    } else if (is_first) {
      outbox_.warn(text);
    }
  }
}

void Results::refuse(RunId id, std::string reason) {
  ++trials_.edit(id).failures;
  trials_.finish(id, TrialState::Failed, std::move(reason));
}

void Results::fail_or_retry(RunId id, std::string reason) {
  Run& run = trials_.edit(id);
  has_failed_after_reporting_ = has_failed_after_reporting_ || run.steps > 0;
  if (++run.failures > spec_.retries) {
    trials_.finish(id, TrialState::Failed, std::move(reason));
    return;
  }
  outbox_.note(fmt::format("trial {} failed and is retried ({} of {}): {}", id.trial, run.failures,
                           spec_.retries, reason));
  trials_.start_over(id);
}

}  // namespace assay::core
