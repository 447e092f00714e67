#pragma once

#include "driver/core/state.hpp"

// An attempt, from its assignment to its outcome.
namespace assay::core {

// If the slot is busy, the attempt is lined up behind what it has.
void assign(State& state, RunId run, Rank place);

void on_report(State& state, Member& from, const Report& report);
void on_finish(State& state, Member& from, const Finish& finish);

// Sends again whatever the executor may have missed, given the attempts that it holds.
void remind(State& state, const Member& member, const std::vector<AttemptId>& held);

// Ends a run early, whether it is queued or running. The first order stands.
void stop_run(State& state, RunId run, StopOrder order);

// Closes the attempt and decides what becomes of its run.
void end_attempt(State& state, Member& member, AttemptId id, const Outcome& outcome);

}  // namespace assay::core
