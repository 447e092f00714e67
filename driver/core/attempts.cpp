#include "driver/core/attempts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/names.hpp"
#include "driver/core/blame.hpp"
#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

// With no progress in between, this many lost executors are the trial's doing.
constexpr std::int64_t kMostLosses = 5;
constexpr std::int64_t kMostOutputWarnings = 3;
// After this many trials this short, a round trip and a commit between them are worth hiding.
constexpr std::int64_t kProvenQuick = 16;
constexpr double kQuickSeconds = 0.02;

Assign assignment_of(const State& state, const Attempt& attempt) {
  const Trial& trial = state.trials[attempt.run.trial];
  const Run& run = state.run(attempt.run);
  const auto [executor, slot] = attempt.ranks.front();
  AttemptId after = 0;
  for (const AttemptId other : state.members.at(executor).attempts_in(slot)) {
    if (other < attempt.id) after = other;
  }
  return {slot,
          after,
          {.attempt = attempt.id,
           .trial = trial.id,
           .number = attempt.number,
           .seed = run.seed,
           .params = trial.params,
           .command = command_for(state.spec, trial.variant),
           .metrics = state.spec.metrics,
           .folder = run.folder,
           .earlier_folders = run.earlier_folders,
           .failed_attempt = run.failed_attempt,
           .budget = attempt.budget,
           .timeout = state.spec.timeout,
           .seconds_so_far = run.seconds,
           .grace = state.spec.grace}};
}

// A frozen or cut-off attempt may still write to its folder, and renaming would not stop it.
void abandon_folder(Run& run) {
  run.earlier_folders.push_back(run.folder);
  run.folder = fmt::format("{}-attempt-{}", run.earlier_folders.front(), run.attempts + 1);
  run.folder_in_doubt = false;
}

void send_stop(State& state, const Attempt& attempt, const std::string& reason) {
  state.send(state.members.at(attempt.ranks.front().executor).record.name,
             Stop{attempt.id, reason});
}

// The open attempt if this is its next message. Otherwise the sender is told where things stand.
Attempt* accept(State& state, const Member& from, AttemptId id, std::int64_t sequence) {
  const auto found = state.open.find(id);
  if (found == state.open.end() || found->second.ranks.front().executor != from.record.id) {
    state.send(from.record.name, Ack{id, sequence});  // Closed, so there is nothing to keep.
    return nullptr;
  }
  Attempt& attempt = found->second;
  if (sequence != attempt.received + 1) {
    state.send(from.record.name, Ack{id, attempt.received});
    return nullptr;
  }
  attempt.received = sequence;
  state.out.attempts[id] = attempt;
  return &attempt;
}

std::optional<StopOrder> judge(State& state, const Point& point,
                               const std::optional<Standing>& standing) {
  if (!std::isfinite(point.value)) {
    return StopOrder{fmt::format("{} became {} at step {}", point.name, point.value, point.step),
                     point.step,
                     {},
                     {},
                     TrialState::Diverged};
  }
  if (!standing) return std::nullopt;
  const double last_step = state.spec.stopping.max_steps.value_or(INFINITY);
  if (standing->step > last_step) {
    return StopOrder{fmt::format("step {} is past max_steps", standing->step), standing->step,
                     standing->value, last_step};
  }
  if (!state.stopper || standing->step == last_step) return std::nullopt;
  const Verdict verdict = state.stopper->judge(*standing);
  if (verdict.decision != Decision::Stop) return std::nullopt;
  return StopOrder{verdict.reason, standing->step, verdict.value, verdict.threshold};
}

void record_point(State& state, RunId id, const Point& point) {
  Run& run = state.run(id);
  Sample& latest = run.metrics.try_emplace(point.name, Sample{point.step, 0}).first->second;
  if (point.supersedes_from || point.step >= latest.step) latest = {point.step, point.value};

  const std::vector<Objective>& objectives = state.spec.objectives;
  const auto objective = std::ranges::find(objectives, point.name, &Objective::metric);
  if (objective == objectives.end() || point.name == kSecondsMetric) return;
  Track& track = state.tracks.try_emplace(id, std::vector<Curve>(objectives.size())).first->second;
  const double furthest = track.furthest_step();
  const auto standing = track.add(objective - objectives.begin(), point, objective->direction);
  if (track.furthest_step() > furthest) run.losses = 0;
  run.steps = std::ssize(track.curves().front());

  if (run.stop && std::isfinite(point.value)) return;
  if (auto order = judge(state, point, standing)) stop_run(state, id, std::move(*order));
}

void record_points(State& state, RunId id, const std::vector<Point>& points) {
  for (const Point& point : points) record_point(state, id, point);
  state.out.points.push_back({.run = id, .points = points});
  state.out.trials.insert(id.trial);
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

std::string explain_missing(const Strings& missing, const Strings& seen) {
  const std::string problem = fmt::format("it exited without reporting {}", join(missing, " or "));
  if (seen.empty())
    return fmt::format("{}, or any number. Print a line such as {}=0.5", problem, missing[0]);
  return fmt::format("{}. It printed: {}", problem, join(seen, ", "));
}

void settle(State& state, RunId id, const Outcome& outcome) {
  Run& run = state.run(id);
  const bool by_itself = outcome.ending <= Ending::TimedOut;
  if (run.stop && (!by_itself || run.stop->state == TrialState::Diverged)) {
    finish_run(state, id, run.stop->state, run.stop->reason);
    return;
  }
  run.stop.reset();  // It ended before the order reached it.

  const Strings missing = missing_objectives(state, id);
  if (outcome.ending == Ending::Exited && missing.empty()) {
    finish_run(state, id, TrialState::Completed, "");
  } else if (outcome.ending == Ending::Exited) {
    fail_or_retry(state, id, explain_missing(missing, outcome.names_seen));
  } else if (by_itself) {
    fail_or_retry(state, id, outcome.detail);
  } else if (outcome.ending == Ending::Lost && ++run.losses >= kMostLosses) {
    finish_run(state, id, TrialState::Failed,
               fmt::format("its executor was lost {} times in a row, perhaps for lack of memory. "
                           "The last time: {}",
                           run.losses, outcome.detail));
  } else {
    state.note(fmt::format("trial {} is queued again: {}", id.trial, outcome.detail));
    set_run_state(state, id, TrialState::Queued);
  }
}

std::string verdict_on(const State& state, const Run& run, const Outcome& outcome) {
  if (!is_finished(run.state)) {
    return fmt::format("is queued again: {}",
                       outcome.ending == Ending::Exited ? "no objective" : outcome.detail);
  }
  std::string text = name_of(run.state);
  for (std::size_t index = 0; index < run.values.size(); ++index) {
    text += fmt::format("{} {}={}", index == 0 ? " with final metric" : ",",
                        state.spec.objectives[index].metric, format_float(run.values[index]));
  }
  return run.reason.empty() ? text : text + ": " + run.reason;
}

}  // namespace

void assign(State& state, RunId id, Rank place) {
  Run& run = state.run(id);
  Member& member = state.members.at(place.executor);
  const std::string source = run.attempts > run.failed_attempt ? run.folder : "";
  if (run.folder_in_doubt) abandon_folder(run);
  const Attempt attempt{.id = ++state.progress.last_attempt,
                        .run = id,
                        .number = ++run.attempts,
                        .ranks = {place},
                        .budget = state.spec.stopping.max_steps,
                        .checkpoint_source = source};
  const bool was_queued = state.queue.erase(id) == 1;
  ASSAY_ASSERT(was_queued);
  member.attempts.emplace(place.slot, attempt.id);
  state.open[attempt.id] = attempt;
  state.out.attempts[attempt.id] = attempt;
  state.trials[id.trial].revision = state.mandate.revision;
  state.out.trials.insert(id.trial);
  if (state.free_slots.erase({place.slot, place.executor}) == 1) {
    set_run_state(state, id, TrialState::Running);
  } else {
    state.lined_up.insert(attempt.id);
  }
  state.send(member.record.name, assignment_of(state, attempt));
}

void on_report(State& state, Member& from, const Report& report) {
  const Attempt* attempt = accept(state, from, report.attempt, report.sequence);
  if (attempt == nullptr) return;
  record_points(state, attempt->run, report.points);
  state.send(from.record.name, Ack{report.attempt, report.sequence});
}

void on_finish(State& state, Member& from, const Finish& finish) {
  const Attempt* attempt = accept(state, from, finish.attempt, finish.sequence);
  if (attempt == nullptr) return;
  const RunId id = attempt->run;
  record_points(state, id, finish.points);
  if (finish.outcome.ending != Ending::Returned) state.run(id).seconds = finish.outcome.seconds;
  state.run(id).owns_metrics_csv |= finish.outcome.owns_metrics_csv;
  for (const std::string& warning : finish.outcome.warnings) {
    // Every trial runs the same script, so the first few say it all.
    if (++state.output_warnings <= kMostOutputWarnings)
      state.warn(fmt::format("trial {}: {}", id.trial, warning));
  }
  end_attempt(state, from, finish.attempt, finish.outcome);
  state.send(from.record.name, Ack{finish.attempt, finish.sequence,
                                   verdict_on(state, state.run(id), finish.outcome)});
  weigh_outcome(state, from, id.trial, finish.outcome);
}

void remind(State& state, const Member& member, const std::vector<AttemptId>& held) {
  for (const auto& [slot, id] : member.attempts) {
    const Attempt& attempt = state.open.at(id);
    if (std::ranges::count(held, id) == 0)
      state.send(member.record.name, assignment_of(state, attempt));
    if (const auto& order = state.run(attempt.run).stop) {
      send_stop(state, attempt, order->reason);
    } else if (state.conclusion) {
      send_stop(state, attempt, state.conclusion->reason);
    }
  }
}

void stop_run(State& state, RunId id, StopOrder order) {
  Run& run = state.run(id);
  if (is_finished(run.state) || (run.stop && run.stop->state >= order.state)) return;
  run.stop = order;
  state.out.trials.insert(id.trial);
  if (state.queue.contains(id)) {
    finish_run(state, id, order.state, order.reason);
    return;
  }
  for (const auto& [attempt_id, attempt] : state.open) {
    if (attempt.run == id) send_stop(state, attempt, order.reason);
  }
}

void end_attempt(State& state, Member& member, AttemptId id, const Outcome& outcome) {
  Attempt attempt = std::move(state.open.extract(id).mapped());
  attempt.ending = outcome.ending;
  attempt.detail = outcome.detail;
  state.out.attempts[id] = attempt;
  const std::int64_t slot = attempt.ranks.front().slot;
  member.attempts.erase({slot, id});
  state.lined_up.erase(id);
  if (outcome.ending == Ending::Returned) --state.run(attempt.run).attempts;
  settle(state, attempt.run, outcome);

  const std::vector<AttemptId> waiting = member.attempts_in(slot);
  if (waiting.empty() && member.takes_work()) state.free_slots.emplace(slot, member.record.id);
  if (!waiting.empty() && state.lined_up.erase(waiting.front()) == 1) {
    set_run_state(state, state.open.at(waiting.front()).run, TrialState::Running);
  }
  const bool was_quick = outcome.ending == Ending::Exited && outcome.seconds < kQuickSeconds;
  member.quick_in_a_row = was_quick ? member.quick_in_a_row + 1 : 0;
  if (member.quick_in_a_row >= kProvenQuick) state.hungry.push_back(attempt.ranks.front());
}

}  // namespace assay::core
