#include "driver/core/attempts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/names.hpp"
#include "driver/core/blame.hpp"
#include "driver/core/means.hpp"
#include "driver/core/ranks.hpp"
#include "driver/core/results.hpp"
#include "driver/core/series.hpp"
#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

// After this many trials this short, a round trip and a commit between them are worth hiding.
constexpr std::int64_t kProvenQuick = 4;
constexpr double kQuickSeconds = 0.5;

Assign assignment_of(const State& state, const Attempt& attempt, std::int64_t rank) {
  const Trial& trial = state.trials[attempt.run.trial];
  const Run& run = state.run(attempt.run);
  const ExecutorId executor = attempt.ranks.at(rank).executor;
  const std::int64_t slot = attempt.ranks.at(rank).slot;
  std::vector<std::int64_t> local_slots;
  for (const Rank& other : attempt.ranks) {
    if (other.executor == executor) local_slots.push_back(other.slot);
  }
  AttemptId after = 0;
  for (const AttemptId other : state.members.at(executor).attempts_in(slot)) {
    if (other < attempt.id) after = other;
  }
  const bool hands_on_checkpoints =
      state.stopper && state.stopper->ladder().compares_latest && !state.spec.stopping.by_budget;
  Map last_steps;
  for (const auto& [name, sample] : run.metrics) last_steps.push_back({name, sample.step});
  return {slot,
          after,
          {.attempt = attempt.id + rank,
           .trial = trial.id,
           .number = attempt.number,
           .seed = run.seed,
           .params = trial.params,
           .command = command_for(state.spec, trial.variant),
           .metrics = state.spec.metrics,
           .rules = state.spec.rules,
           .evaluate = state.spec.evaluate,
           .last_steps = last_steps,
           .folder = run.folder,
           .earlier_folders = run.earlier_folders,
           .failed_attempt = run.failed_attempt,
           .parent_folders =
               trial.parent ? state.run({*trial.parent, attempt.run.repeat}).folders() : Strings(),
           .budget = attempt.budget,
           .timeout = state.spec.timeout,
           .seconds_so_far = run.seconds,
           .grace = state.spec.grace,
           .resources = state.spec.resources,
           .rank = rank,
           .local_slots = local_slots,
           .next_decision = next_decision(state, attempt.run, -INFINITY),
           .points_received = run.points_received,
           .parent_step = trial.first_step,
           .halts_at = hands_on_checkpoints ? run.budget : std::nullopt,
           .series = choices_for(state, trial)}};
}

// A frozen or cut-off attempt may still write to its folder, and renaming would not stop it.
void abandon_folder(Run& run) {
  run.earlier_folders.push_back(run.folder);
  run.folder = fmt::format("{}-attempt-{}", run.earlier_folders.front(), run.attempts + 1);
  run.folder_in_doubt = false;
}

// `body_for` gets the id by which the rank's executor knows it.
template <class Make>
void send_to_ranks(State& state, const Attempt& attempt, const Make& body_for) {
  for (std::int64_t rank = 0; rank < std::ssize(attempt.ranks); ++rank) {
    const Rank& place = attempt.ranks[rank];
    if (place.is_open)
      state.send(state.members.at(place.executor).record.name, body_for(attempt.id + rank));
  }
}

std::optional<std::string> reason_to_stop(const State& state, const Attempt& attempt) {
  if (const auto& order = state.run(attempt.run).stop) return order->reason;
  if (state.conclusion) return state.conclusion->reason;
  return attempt.cause > Ending::Exited ? std::optional(attempt.detail) : std::nullopt;
}

void send_stop(State& state, const Attempt& attempt) {
  const auto reason = reason_to_stop(state, attempt);
  if (reason) send_to_ranks(state, attempt, [&](AttemptId id) { return Stop{id, *reason}; });
}

bool is_held_by(const Attempt* attempt, AttemptId rank_id, ExecutorId executor) {
  if (attempt == nullptr) return false;
  const Rank& rank = attempt->ranks[rank_id - attempt->id];
  return rank.is_open && rank.executor == executor;
}

// The open attempt if this is the rank's next message. Otherwise the sender is told where things
// stand.
Attempt* accept(State& state, const Member& from, AttemptId id, std::int64_t sequence) {
  Attempt* attempt = state.attempt_of(id);
  if (!is_held_by(attempt, id, from.record.id)) {
    state.send(from.record.name, Ack{id, sequence});  // Closed, so there is nothing to keep.
    return nullptr;
  }
  std::int64_t& received = attempt->ranks[id - attempt->id].received;
  if (sequence != received + 1) {
    state.send(from.record.name, Ack{id, received});
    return nullptr;
  }
  received = sequence;
  return attempt;
}

std::string verdict_on(const State& state, const Run& run, const Outcome& outcome) {
  if (run.state == TrialState::Running) return "has ended here, and waits for its other ranks";
  if (run.state == TrialState::Queued) {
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

double next_decision_of(const State& state, RunId id) {
  const auto track = state.tracks.find(id);
  return next_decision(state, id,
                       track != state.tracks.end() ? track->second.judged_step() : -INFINITY);
}

void note_code(State& state, RunId id, const std::string& code) {
  state.run(id).code = code;
  const Variant* variant = find_variant(state.spec, state.trials[id.trial].variant);
  if (code.empty() || (variant != nullptr && !variant->command.empty())) return;
  if (!state.codes.insert(code).second || state.codes.size() == 1 || state.spec.snapshot) return;
  state.warn(
      fmt::format("the script or its input was edited: trial {} ran other code than earlier "
                  "trials. `code` in `assay trials "
                  "--json` says which ran which, and `snapshot: true` freezes the code",
                  id.trial));
}

void pass_slot_on(State& state, const Member& member, std::int64_t slot) {
  const std::vector<AttemptId> waiting = member.attempts_in(slot);
  if (waiting.empty() && member.takes_work()) state.free_slots.emplace(slot, member.record.id);
  if (!waiting.empty() && state.lined_up.erase(waiting.front()) == 1) {
    Attempt& attempt = state.open.at(waiting.front());
    attempt.started_at = state.progress.seconds;
    set_run_state(state, attempt.run, TrialState::Running);
  }
}

void close_attempt(State& state, AttemptId id) {
  Attempt& attempt = state.open.at(id);
  if (const auto means = partial_means(state, attempt); !means.empty())
    record_points(state, attempt.run, means);
  attempt.ending = attempt.cause;
  attempt.ended_at = state.progress.seconds;
  const Attempt& closed = state.out.attempts[id] = std::move(state.open.extract(id).mapped());
  state.lined_up.erase(id);
  if (closed.ending == Ending::Returned) --state.run(closed.run).attempts;
  settle(state, closed.run,
         {.ending = closed.ending,
          .detail = closed.detail,
          .names_seen = closed.names_seen,
          .advice = closed.advice,
          .may_lack_last_report = closed.may_lack_last_report});
}

}  // namespace

void assign(State& state, RunId id, std::vector<Rank> places) {
  Run& run = state.run(id);
  const std::string source = run.attempts > run.failed_attempt ? run.folder : "";
  if (run.folder_in_doubt) abandon_folder(run);
  run.snapshot = state.options.snapshot;
  const Attempt attempt{.id = state.progress.last_attempt + 1,
                        .run = id,
                        .number = ++run.attempts,
                        .ranks = std::move(places),
                        .budget = budget_of(state.spec, run),
                        .checkpoint_source = source,
                        .started_at = state.progress.seconds};
  const bool was_queued = state.queue.erase(id) == 1;
  ASSAY_ASSERT(was_queued);
  for (const Rank& place : attempt.ranks) {
    state.members.at(place.executor).attempts.emplace(place.slot, ++state.progress.last_attempt);
    if (state.free_slots.erase({place.slot, place.executor}) == 0)
      state.lined_up.insert(attempt.id);
  }
  state.open[attempt.id] = attempt;
  state.out.attempts[attempt.id] = attempt;
  state.trials[id.trial].revision = state.options.revision;
  state.out.trials.insert(id.trial);
  if (!state.lined_up.contains(attempt.id)) set_run_state(state, id, TrialState::Running);
  send_to_ranks(state, attempt, [&](AttemptId rank_id) {
    return assignment_of(state, attempt, rank_id - attempt.id);
  });
}

std::optional<RunSpec> run_held_by(const State& state, const std::string& executor,
                                   AttemptId rank_id) {
  const Attempt* attempt = state.attempt_of(rank_id);
  const auto id = state.ids.find(executor);
  if (id == state.ids.end() || !is_held_by(attempt, rank_id, id->second)) return std::nullopt;
  return assignment_of(state, *attempt, rank_id - attempt->id).run;
}

void on_report(State& state, Member& from, const Report& report) {
  Attempt* attempt = accept(state, from, report.attempt, report.sequence);
  if (attempt == nullptr) return;
  const std::int64_t rank = report.attempt - attempt->id;
  const double awaited = next_decision_of(state, attempt->run);
  record_points(state, attempt->run, points_for_run(state, *attempt, rank, report.points));
  const double next = next_decision_of(state, attempt->run);
  state.send(from.record.name,
             Ack{.attempt = report.attempt, .sequence = report.sequence, .next_decision = next});
  if (next > awaited && !reason_to_stop(state, *attempt) && steps_left(state) > 0)
    state.send_at_once(from.record.name, Continue{report.attempt, report.sequence, next});
  if (report.port != 0) {
    attempt->ranks[rank].port = report.port;
    const Strings peers = peers_of(state, *attempt);
    if (!peers.empty())
      send_to_ranks(state, *attempt, [&](AttemptId id) { return Proceed{id, peers}; });
  }
  state.out.attempts[attempt->id] = *attempt;
  const bool runs_alone = attempt->ranks.size() == 1 && !state.lined_up.contains(attempt->id);
  if (report.frees_slot && runs_alone && from.vacated.insert(attempt->id).second) {
    ++state.vacated;
    pass_slot_on(state, from, attempt->ranks.front().slot);
  }
}

void on_finish(State& state, Member& from, const Finish& finish) {
  Attempt* attempt = accept(state, from, finish.attempt, finish.sequence);
  if (attempt == nullptr) return;
  const RunId id = attempt->run;
  const std::int64_t rank = finish.attempt - attempt->id;
  const Outcome& outcome = finish.outcome;
  record_points(state, id, points_for_run(state, *attempt, rank, finish.points));
  if (rank == state.spec.resources.lead_rank && outcome.ending != Ending::Returned) {
    state.run(id).seconds = outcome.seconds;
    note_code(state, id, outcome.code);
  }
  state.run(id).owns_metrics_csv |= outcome.owns_metrics_csv;
  if (attempt->advice.empty()) attempt->advice = explain_lesser_series(state, outcome.series);
  tell_of_series(state, state.trials[id.trial], outcome.series);
  for (const std::string& warning : outcome.warnings) state.warn_once(id.trial, warning);
  if (outcome.alarm) stop_run(state, id, *outcome.alarm);
  // A stopper could not judge the rest without it.
  if (outcome.alarm && state.stopper && !state.run(id).is_retest)
    stop_trial(state, id.trial, *outcome.alarm);
  end_rank(state, from, finish.attempt, outcome);
  state.send(from.record.name,
             Ack{finish.attempt, finish.sequence, verdict_on(state, state.run(id), outcome)});
  weigh_outcome(state, from, id, outcome);
}

void remind(State& state, const Member& member, const std::vector<AttemptId>& held) {
  for (const auto& [slot, id] : member.attempts) {
    const Attempt& attempt = *state.attempt_of(id);
    if (std::ranges::count(held, id) == 0)
      state.send(member.record.name, assignment_of(state, attempt, id - attempt.id));
    if (const auto reason = reason_to_stop(state, attempt)) {
      state.send(member.record.name, Stop{id, *reason});
    } else if (attempt.ranks[id - attempt.id].received ==
               1) {  // It has said only that it is ready.
      if (Strings peers = peers_of(state, attempt); !peers.empty())
        state.send(member.record.name, Proceed{id, std::move(peers)});
    }
  }
}

void stop_run(State& state, RunId id, const StopOrder& order) {
  Run& run = state.run(id);
  if (is_finished(run.state) || (run.stop && run.stop->state >= order.state)) return;
  run.stop = order;
  state.out.trials.insert(id.trial);
  if (state.queue.contains(id) || run.state == TrialState::Paused) {
    finish_run(state, id, order.state, order.reason);
    return;
  }
  for (const auto& [attempt_id, attempt] : state.open) {
    if (attempt.run == id) send_stop(state, attempt);
  }
}

void stop_trial(State& state, TrialId id, const StopOrder& order) {
  for (const RunId run : repeats_of(state.trials[id])) stop_run(state, run, order);
}

void end_rank(State& state, Member& member, AttemptId rank_id, const Outcome& outcome) {
  Attempt& attempt = *state.attempt_of(rank_id);
  attempt.ranks[rank_id - attempt.id].is_open = false;
  const Rank place{member.record.id, attempt.ranks[rank_id - attempt.id].slot};
  member.attempts.erase({place.slot, rank_id});
  state.vacated -= static_cast<std::int64_t>(member.vacated.erase(rank_id));
  weigh_ending(attempt, rank_id - attempt.id, member, outcome);
  if (std::ranges::any_of(attempt.ranks, &Rank::is_open)) {
    state.out.attempts[attempt.id] = attempt;
    send_stop(state, attempt);
  } else {
    close_attempt(state, attempt.id);
  }
  pass_slot_on(state, member, place.slot);

  const bool was_quick = outcome.ending == Ending::Exited && outcome.seconds < kQuickSeconds;
  member.quick_in_a_row = was_quick ? member.quick_in_a_row + 1 : 0;
  if (was_quick)
    member.usual_seconds =
        std::lerp(member.usual_seconds, outcome.seconds, member.quick_in_a_row == 1 ? 1 : 0.25);
  if (member.quick_in_a_row >= kProvenQuick) state.hungry.emplace(place.executor, place.slot);
}

}  // namespace assay::core
