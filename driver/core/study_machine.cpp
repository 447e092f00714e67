#include "driver/core/study_machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/core/attempts.hpp"
#include "driver/core/fleet.hpp"
#include "driver/core/keeping.hpp"
#include "driver/core/requests.hpp"
#include "driver/core/results.hpp"
#include "driver/core/schedule.hpp"
#include "driver/core/trials.hpp"

namespace assay {

StudyMachine::StudyMachine(StudySpec spec, core::DriverOptions options, Methods methods,
                           StoredStudy stored)
    : state_{std::move(spec), options, std::move(methods.sampler), std::move(methods.stopper)} {
  const StudyState last_ending = stored.progress.state;
  restore(std::move(stored));
  teach();
  reconcile_with_spec(last_ending);
  core::review_all_checkpoints(state_);
  state_.failed_at_start = state_.progress.count(TrialState::Failed);
}

void StudyMachine::restore(StoredStudy stored) {
  Progress& progress = state_.progress = stored.progress;
  progress.state = StudyState::Running;
  ++progress.epoch;
  progress.counts = {};
  progress.best.reset();
  state_.commits_at_start = progress.commits;
  state_.seconds_at_start = progress.seconds;
  MetricsSpec& metrics = state_.spec.metrics;
  metrics.has_fixed_units = progress.has_fixed_units.value_or(metrics.has_fixed_units);
  state_.seeds = seeds_of_repeats(state_.spec, progress.seed);

  state_.trials = std::move(stored.trials);
  state_.keys.reserve(state_.trials.size());
  state_.trials.for_each_summary([&](const Trial& trial) {
    state_.keys.insert(trial.key);
    ++progress.count(trial.state);
    if (trial.origin == Origin::Search) ++state_.searched;
    core::consider_for_best(state_, trial);
    const std::string& code = trial.runs.front().code;
    if (core::gives_value(trial.state) && !code.empty()) state_.codes.insert(code);
    for (RunId run{trial.id, 0}; run.repeat < std::ssize(trial.runs); ++run.repeat) {
      if (trial.runs[run.repeat].state == TrialState::Queued) state_.queue.insert(run);
      if (trial.runs[run.repeat].state == TrialState::Paused) state_.paused.insert(run);
    }
    state_.last_finished_as = std::max(state_.last_finished_as, trial.finished_as);
  });
  for (auto& [run, histories] : stored.histories) state_.tracks.emplace(run, std::move(histories));
  state_.rank_curves = std::move(stored.rank_curves);
  for (const Executor& executor : stored.executors) core::restore_executor(state_, executor);
  for (const Attempt& attempt : stored.open_attempts) {
    for (std::int64_t rank = 0; rank < std::ssize(attempt.ranks); ++rank) {
      const Rank& place = attempt.ranks[rank];
      if (place.is_open)
        state_.members.at(place.executor).attempts.emplace(place.slot, attempt.id + rank);
    }
    if (state_.queue.erase(attempt.run) == 1) state_.lined_up.insert(attempt.id);
    state_.open[attempt.id] = attempt;
  }
}

void StudyMachine::teach() {
  if (!core::has_observer(state_)) return;
  std::vector<std::pair<std::int64_t, TrialId>> order;
  state_.trials.for_each_summary([&](const Trial& trial) {
    order.emplace_back(is_finished(trial.state) ? trial.finished_as : INT64_MAX, trial.id);
  });
  std::ranges::sort(order);
  for (const auto& [place, id] : order) core::show(state_, state_.trials.copy_of(id));
}

// With no attempt it was lent out. With no rule to pause it any longer, it goes on to the end.
void StudyMachine::requeue_strays() {
  std::set<RunId> attempted;
  for (const auto& [id, attempt] : state_.open) attempted.insert(attempt.run);
  for (const TrialId trial : state_.trials.not_done()) {
    for (RunId id{trial, 0}; id.repeat < std::ssize(state_.trials[trial].runs); ++id.repeat) {
      Run& run = state_.run(id);
      if (is_finished(run.state)) continue;
      if (!state_.spec.stopping.pauses && run.stop && run.stop->state == TrialState::Paused) {
        run.stop.reset();
        state_.out.trials.insert(trial);
      }
      const bool is_freed =
          !state_.spec.stopping.pauses && std::exchange(run.budget, {}).has_value();
      if (!attempted.contains(id) && (run.state == TrialState::Running || is_freed))
        core::set_run_state(state_, id, TrialState::Queued);
    }
  }
}

void StudyMachine::reconcile_with_spec(StudyState last_ending) {
  requeue_strays();
  const auto is_covered = [&](const Trial& trial) {
    return state_.sampler->covers({trial.params, trial.key, trial.variant});
  };
  const bool has_repeats = (state_.seeds.size() > 1 || !state_.spec.repeats.listed.empty()) &&
                           state_.options.searches && core::is_within_limits(state_);
  for (const TrialId id : state_.trials.not_done()) {
    const Trial& trial = state_.trials[id];
    const bool outdated = (!is_finished(trial.state) && trial.origin == Origin::Search &&
                           trial.revision != state_.options.revision && !is_covered(trial)) ||
                          !core::has_every_parameter(state_, trial);
    for (RunId run{id, 0}; outdated && run.repeat < std::ssize(trial.runs); ++run.repeat) {
      core::stop_run(state_, run, {"its configuration is no longer in the study"});
    }
  }
  // What made the study give up was most likely no fault of these configurations.
  const bool retries = last_ending == StudyState::GaveUp && state_.options.searches;
  if (has_repeats || retries) {
    state_.trials.for_each([&](const Trial& trial) {
      if (has_repeats && trial.state <= TrialState::Completed && is_covered(trial))
        core::top_up(state_, trial);
      if (retries && trial.state == TrialState::Failed && is_covered(trial))
        core::retry_trial(state_, trial.id);
    });
  }
  core::count_remaining(state_);
}

void StudyMachine::on_message(const std::string& peer, const Message& message) {
  if (is_over()) return;
  if (message.epoch != state_.progress.epoch) {
    // An executor that cannot see the study's folder has no other way to learn of this driver.
    if (std::holds_alternative<Register>(message.body)) state_.send(peer, Hail{});
    return;
  }
  if (const auto* request = std::get_if<Request>(&message.body)) {
    state_.send(peer, on_request(*request));
  } else {
    core::on_executor_message(state_, peer, message);
  }
}

Reply StudyMachine::on_request(const Request& request) { return core::on_request(state_, request); }

std::optional<TrialId> StudyMachine::lend() {
  core::advance(state_);
  const bool has_room = !state_.conclusion && state_.progress.count(TrialState::Running) <
                                                  state_.spec.parallel.value_or(INT64_MAX);
  if (!has_room || !core::has_run_ready(state_)) {
    core::advance(state_);
    return std::nullopt;
  }
  const RunId id = *state_.queue.begin();
  ++state_.run(id).attempts;
  core::set_run_state(state_, id, TrialState::Running);
  return id.trial;
}

void StudyMachine::on_lent_points(TrialId trial, const std::vector<Point>& points, bool are_last) {
  const RunId id{trial, 0};
  if (are_last && state_.run(id).budget) state_.run(id).budget = INFINITY;
  core::record_points(state_, id, points);
  // Here a NaN is the caller's own word that the trial has diverged, even at its first report.
  for (const Point& point : points) {
    if (std::isnan(point.value)) core::diverge(state_, id, point);
  }
  if (!are_last && core::steps_left(state_) <= 0)
    core::stop_run(state_, id, {"`total_steps` have been spent"});
  if (are_last || state_.run(id).stop)
    core::settle(state_, id, {are_last ? Ending::Exited : Ending::Interrupted});
}

void StudyMachine::on_end_of_lending() {
  core::advance(state_);
  requeue_strays();
  core::conclude(state_, {StudyState::Interrupted, "its requests ended"});
}

void StudyMachine::on_sighted(const Executor& seen) {
  const auto member = state_.members.find(seen.id);
  if (member == state_.members.end()) return;
  Executor& record = member->second.record;
  if (seen.process.pid != 0) record.process = seen.process;
  record.job = seen.job;
  record.node = seen.node;
  if (record.state == ExecutorState::Starting) record.note = seen.note;
  state_.out.executors[seen.id] = record;
}

void StudyMachine::on_scheduler_trouble(std::string text) {
  text.empty() ? state_.note("the scheduler answers again") : state_.warn(text);
  state_.scheduler_trouble = std::move(text);
}

void StudyMachine::on_exited(ExecutorId executor, const std::string& how) {
  const auto member = state_.members.find(executor);
  if (member != state_.members.end()) core::lose(state_, member->second, how);
}

void StudyMachine::on_reaped(ExecutorId executor, bool confirmed,
                             const std::vector<Message>& spool) {
  core::on_reaped(state_, executor, confirmed, spool);
}

void StudyMachine::on_tick() {
  core::count_silence(state_);
  // Readers show this clock, and a crash must not hand back much of the deadline.
  constexpr std::int64_t kTicksPerClockCommit = 5;
  if (++state_.ticks % kTicksPerClockCommit == 0) state_.out.progress = true;
}

void StudyMachine::on_clock(double seconds) {
  state_.progress.seconds = state_.seconds_at_start + seconds;
}

void StudyMachine::on_interrupt(bool at_once) {
  core::conclude(state_, {StudyState::Interrupted, "a signal interrupted it", true});
  if (!at_once) return;
  for (auto& [id, member] : state_.members)
    core::lose(state_, member, "the user would not wait for it", true);
}

void StudyMachine::give_up(std::string reason) {
  core::conclude(state_, {StudyState::Failed, std::move(reason)});
}

Batch StudyMachine::take_batch() {
  core::advance(state_);
  return take_records();
}

Batch StudyMachine::take_records() {
  core::Outbox out = std::exchange(state_.out, {});
  state_.out.at_once = std::move(out.at_once);
  Batch batch{.actions = std::move(out.actions)};
  if (out.progress || !out.trials.empty() || !out.attempts.empty() || !out.executors.empty()) {
    ++state_.progress.commits;
    Changes& changes = batch.changes.emplace(
        Changes{.progress = state_.progress, .points = std::move(out.points)});
    for (const TrialId id : out.trials) changes.trials.push_back(state_.trials[id]);
    for (auto& [id, attempt] : out.attempts) changes.attempts.push_back(std::move(attempt));
    for (auto& [id, executor] : out.executors) changes.executors.push_back(std::move(executor));
    state_.trials.settle(changes.trials);
  }
  for (Action& action : batch.actions) {
    if (auto* send = std::get_if<Send>(&action)) send->message.commits = state_.progress.commits;
  }
  return batch;
}

std::vector<Send> StudyMachine::take_urgent() { return std::exchange(state_.out.at_once, {}); }

Duration StudyMachine::tick_interval() const { return core::heartbeat_interval(state_.spec); }

std::optional<double> StudyMachine::seconds_to_deadline() const {
  if (!state_.spec.deadline || state_.conclusion || !state_.options.searches) return std::nullopt;
  return to_seconds(*state_.spec.deadline) - state_.progress.seconds;
}

}  // namespace assay
