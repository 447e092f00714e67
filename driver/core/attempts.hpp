#pragma once

#include "driver/core/state.hpp"

// An attempt, from its assignment to its outcome.
namespace assay::core {

// If its one slot is busy, the attempt is lined up behind what that has.
void assign(State& state, RunId id, std::vector<Rank> places);

// What the executor was told of the open rank that it knows by this id, if it has one.
std::optional<RunSpec> run_held_by(const State& state, const std::string& executor,
                                   AttemptId rank_id);

void on_report(State& state, Member& from, const Report& report);
void on_finish(State& state, Member& from, const Finish& finish);

// Sends again whatever the executor may have missed, given the attempts that it holds.
void remind(State& state, const Member& member, const std::vector<AttemptId>& held);

// Ends a run early, whatever it is doing. The first order stands, unless the next is graver.
void stop_run(State& state, RunId id, const StopOrder& order);

// The same for every repeat of the trial.
void stop_trial(State& state, TrialId id, const StopOrder& order);

// With the last of its ranks the attempt closes, which decides what becomes of its run.
void end_rank(State& state, Member& member, AttemptId rank_id, const Outcome& outcome);

}  // namespace assay::core
