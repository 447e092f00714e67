#include "driver/core/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "driver/core/attempts.hpp"
#include "driver/core/demand.hpp"
#include "driver/core/fleet.hpp"
#include "driver/core/means.hpp"
#include "driver/core/ranks.hpp"
#include "driver/core/results.hpp"
#include "driver/core/retest.hpp"
#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

// One trial, and behind it enough for the time that results may wait for their commit.
std::size_t depth_for(const State& state, const Member& member) {
  constexpr double kSecondsAhead = 0.06;
  constexpr std::int64_t kMostPerExecutor = 256;  // ZeroMQ queues 1,000 messages for a peer.
  const std::int64_t most_per_slot = state.sampler->learns() ? 32 : 128;
  const auto wanted =
      static_cast<std::int64_t>(1 + kSecondsAhead / std::max(member.usual_seconds, 1e-6));
  return std::max<std::int64_t>(std::min({wanted, member.quick_in_a_row / 2, most_per_slot,
                                          kMostPerExecutor / member.record.slots}),
                                2);
}

bool may_search(const State& state) {
  return state.options.searches && !state.exhausted && state.unborn != 0 && !state.search_failure &&
         !state.search_end;
}

bool has_paused_work(const State& state) { return state.options.searches && !state.paused.empty(); }

bool has_work(const State& state) {
  return !state.queue.empty() || may_search(state) || has_paused_work(state);
}

// True while the first trials have all failed and nothing suggests that the next will do better.
bool is_off_to_a_bad_start(const State& state) {
  const std::int64_t failed = state.progress.count(TrialState::Failed);
  if (state.spec.give_up_after == 0 || !state.options.searches ||
      failed < state.progress.finished() ||
      failed - state.failed_at_start < state.spec.give_up_after) {
    return false;
  }
  return state.failed_after_reporting || std::ranges::none_of(state.open, [&](const auto& entry) {
           return state.run(entry.second.run).steps > 0;
         });
}

// False if the sampler has nothing now.
bool queue_new_trial(State& state) {
  try {
    Proposal proposal = state.sampler->propose(state.trials.size(), state.keys);
    if (auto* candidate = std::get_if<Candidate>(&proposal)) {
      if (state.spec.search.name == "auto" && candidate->method != "random" &&
          std::exchange(state.method, candidate->method) != candidate->method) {
        state.note(
            fmt::format("from trial {} on, the search uses {}", state.trials.size(), state.method));
      }
      if (candidate->is_stand_in && !std::exchange(state.has_used_stand_in, true))
        state.warn(fmt::format(
            "the search's model is too slow for trials this short, so trial {} and "
            "perhaps others are drawn at random. `method` in `assay trials --json` says which",
            state.trials.size()));
      create_trial(state, std::move(*candidate), Origin::Search);
      return true;
    }
    if (std::holds_alternative<Exhausted>(proposal)) {
      state.exhausted = true;
      count_remaining(state);
    }
  } catch (const Error& failure) {
    state.search_failure = failure.what();  // Running trials still finish.
    state.warn(fmt::format("the search cannot go on: {}", failure.what()));
  }
  return false;
}

// A run pauses at its first report on or after a rung. One that was told its rung trains up to
// that.
double paused_step(const State& state, const Run& run) {
  const auto last = run.metrics.find(state.spec.objectives.front().metric);
  return state.spec.stopping.by_budget || last == run.metrics.end() ? run.budget.value_or(0)
                                                                    : last->second.step;
}

void stop_paused(State& state, const std::string& reason) {
  while (!state.paused.empty()) {
    const RunId id = *state.paused.begin();
    const double step = paused_step(state, state.run(id));
    stop_run(state, id, {fmt::format("it was paused at step {}, and {}", step, reason), step});
  }
}

// False if the stopper lets none go on now.
bool queue_paused_run(State& state) {
  const Outlook outlook{may_search(state), state.progress.count(TrialState::Running) == 0};
  while (const auto move =
             has_paused_work(state) ? state.stopper->next_move(outlook) : std::nullopt) {
    for (const RunId id : repeats_of(state.trials[move->trial])) {
      Run& run = state.run(id);
      if (move->verdict.decision == Decision::Stop) {
        const double step = paused_step(state, run);
        stop_run(state, id, {fmt::format("at step {} {}", step, move->verdict.reason), step});
      } else if (run.state == TrialState::Paused) {
        run.budget = move->verdict.budget;
        run.reason.clear();
        set_run_state(state, id, TrialState::Queued);
      }
    }
    if (!state.queue.empty()) return true;
  }
  if (has_paused_work(state) && outlook.is_idle && !outlook.has_new_trials)
    stop_paused(state, "others did better");
  return false;
}

void dispatch(State& state) {
  const std::int64_t parallel = state.spec.parallel.value_or(INT64_MAX);
  while (state.running() < parallel && std::ssize(state.free_slots) >= state.spec.resources.ranks &&
         has_run_ready(state)) {
    assign(state, *state.queue.begin(), places_for_run(state));
  }
}

// Lines trials up behind short ones, so that their slots need not wait for the driver.
void prefetch(State& state) {
  const auto has_target = [](const Objective& objective) { return objective.target.has_value(); };
  // Until it has learned a good deal, a model should see each result before its next choice.
  constexpr std::int64_t kWellTaught = 200;
  if ((state.sampler->learns() && state.progress.finished() < kWellTaught) ||
      state.spec.stopping.pauses || state.spec.total_steps)
    return;
  if (state.running() > state.spec.parallel.value_or(INT64_MAX) ||
      state.spec.resources.is_distributed || std::ranges::any_of(state.spec.objectives, has_target))
    return;
  for (const auto& [executor, slot] : state.hungry) {
    const auto member = state.members.find(executor);
    if (member == state.members.end() || !member->second.takes_work()) continue;
    std::size_t load = member->second.attempts_in(slot).size();
    for (; load > 0 && load < depth_for(state, member->second) && has_run_ready(state); ++load)
      assign(state, *state.queue.begin(), {{executor, slot}});
  }
}

std::int64_t runs_left(const State& state) {
  const std::int64_t unborn = may_search(state) ? state.unborn.value_or(kMostParallel) : 0;
  return std::ssize(state.open) - state.vacated + std::ssize(state.queue) +
         std::ssize(state.paused) + unborn * state.spec.repeats.count;
}

// Running trials keep their values so far. The rest stay queued for a longer study, unless a
// retest is about to use the queue.
void cut_short(State& state, const std::string& reason, bool makes_way) {
  stop_paused(state, reason);
  const auto cut = [&](RunId id) {
    if (!makes_way || !state.run(id).is_retest) stop_run(state, id, {reason});
  };
  for (const auto& [id, attempt] : state.open) {
    if (makes_way || !state.lined_up.contains(id)) cut(attempt.run);
  }
  for (const RunId id : std::set(state.queue)) {
    // One that was about to go on has a value too, and so has one whose other repeats have run.
    const Trial& trial = state.trials[id.trial];
    const bool is_under_way =
        !is_finished(trial.state) && std::ranges::any_of(trial.runs, [](const Run& run) {
          return !run.rung_values.empty() || !run.values.empty() || run.stop;
        });
    if (makes_way || is_under_way) cut(id);
  }
  if (!makes_way) conclude(state, {StudyState::Finished, reason});
}

bool is_near_deadline(const State& state, double margin_seconds) {
  const auto& deadline = state.spec.deadline;
  return deadline && state.progress.seconds + margin_seconds >= to_seconds(*deadline);
}

std::optional<std::string> reason_to_end_search(const State& state) {
  if (state.target_reached) return "the target was reached";
  if (steps_left(state) <= 0) return "`total_steps` have been spent";
  if (state.spec.retest && is_near_deadline(state, seconds_for_retest(state)))
    return "the time left before the deadline went to the retest";
  return std::nullopt;
}

void enforce_limits(State& state) {
  if (is_near_deadline(state, 0) && (state.spec.retest || !state.target_reached))
    return cut_short(
        state, fmt::format("the deadline of {} passed", format_duration(*state.spec.deadline)),
        false);
  if (state.search_end) return;
  state.search_end = reason_to_end_search(state);
  if (state.search_end) cut_short(state, *state.search_end, state.spec.retest.has_value());
}

Conclusion natural_end(const State& state) {
  if (state.search_failure) return {StudyState::Failed, *state.search_failure};
  if (state.search_end) return {StudyState::Finished, *state.search_end};
  if (!state.options.searches && state.unborn != 0 && !state.target_reached) {
    return {StudyState::Interrupted, "the queued trials have run, and the search has more"};
  }
  const bool ran_out =
      state.searched < state.spec.trials.value_or(0) && !state.spec.stopping.pauses;
  return {StudyState::Finished,
          ran_out ? "every configuration has been tried" : "every trial has finished"};
}

void run_study(State& state) {
  if (state.options.searches) enforce_limits(state);
  if (state.conclusion) return;
  if (has_work(state) && is_off_to_a_bad_start(state)) {
    if (!state.open.empty()) return;
    return conclude(state,
                    {StudyState::GaveUp,
                     fmt::format("the first {} failed",
                                 count_of(state.progress.count(TrialState::Failed), "trial"))});
  }
  dispatch(state);
  prefetch(state);
  if (state.open.empty() && state.progress.count(TrialState::Running) == 0 && !has_work(state)) {
    if (!queue_retest(state)) return conclude(state, natural_end(state));
    dispatch(state);
  }
  size_fleet(state, runs_left(state));
}

std::string why_work_waits(const State& state) {
  if (state.conclusion) return state.conclusion->reason;
  if (!state.scheduler_trouble.empty()) return state.scheduler_trouble;
  return has_work(state) ? why_runs_wait(state) : "";
}

}  // namespace

bool has_run_ready(State& state) {
  if (!state.queue.empty() || queue_paused_run(state)) return true;
  if (!may_search(state) ||
      (state.stopper && !state.stopper->has_room(steps_left_per_repeat(state))))
    return false;
  // That the search has run out may be what a paused run was waiting for.
  return queue_new_trial(state) || (!may_search(state) && queue_paused_run(state));
}

bool is_within_limits(const State& state) {
  return !reason_to_end_search(state) && !is_near_deadline(state, 0);
}

void advance(State& state) {
  if (!state.conclusion) run_study(state);
  state.hungry.clear();
  if (state.conclusion && state.open.empty()) {
    for (auto& [id, member] : state.members) drain(state, member, state.conclusion->reason);
  }
  const bool over = state.conclusion && state.members.empty();
  const StudyState now = over ? state.conclusion->state : StudyState::Running;
  std::string note = why_work_waits(state);
  if (now == state.progress.state && note == state.progress.note) return;
  state.progress.state = now;
  state.progress.note = std::move(note);
  state.out.progress = true;
}

void conclude(State& state, Conclusion conclusion) {
  if (state.conclusion) return;
  state.note("the study is ending: " + conclusion.reason);
  state.conclusion = std::move(conclusion);
  for (const auto& [id, member] : state.members) {
    std::vector<AttemptId> held;
    held.reserve(member.attempts.size());
    for (const auto& [slot, attempt] : member.attempts) held.push_back(attempt);
    remind(state, member, held);
  }
}

}  // namespace assay::core
