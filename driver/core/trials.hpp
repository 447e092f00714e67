#pragma once

#include <string>

#include "driver/core/state.hpp"

// The lives of trials and their runs.
namespace assay::core {

constexpr bool gives_value(TrialState state) {
  return state == TrialState::Completed || state == TrialState::Stopped;
}

TrialId create_trial(State& state, Candidate candidate, Origin origin);

// Queues another run of it, unless it has one with that seed.
void add_run(State& state, TrialId id, std::int64_t seed, bool is_retest);

// Gives it the repeats that the study has gained since it was created.
void top_up(State& state, const Trial& trial);

// Keeps the queue, the counters, the trial's own state and the best trial in step with the run.
void set_run_state(State& state, RunId id, TrialState next);

// Shows it to the sampler and the stopper, if either wants to see trials.
void show(State& state, const Trial& trial);
bool has_observer(const State& state);

void pause_run(State& state, RunId id, std::string reason);

// A completed or stopped run takes its values from its curves.
void finish_run(State& state, RunId id, TrialState ending, std::string reason);

// Queues it for a clean folder, without its earlier points.
void start_over(State& state, RunId id);

// Starts each of the trial's runs that has ended without completing over, with all its retries.
void retry_trial(State& state, TrialId id, bool only_failed = false);

// False if the study has gained a parameter since, so that its command could not run the trial.
bool has_every_parameter(const Space& space, const Trial& trial);
bool has_every_parameter(const State& state, const Trial& trial);

// The objectives that the run has not reported.
Strings missing_objectives(const State& state, RunId id);

void consider_for_best(State& state, const Trial& trial);

// Those that have a value, by the first objective.
std::vector<TrialId> best_first(const State& state, std::vector<TrialId> ids);

// Works out `unborn` and the total. This reads every trial.
void count_remaining(State& state);

// Sets the run's values from one curve per objective, or clears them if a curve is empty.
void evaluate(Run& run, const std::vector<MetricHistory>& histories,
              const std::vector<Objective>& objectives);
// The history must not be empty.
double value_by(Use use, const Run& run, const MetricHistory& history, const Objective& objective);

// Sets the trial's state and values from its runs'.
void aggregate(Trial& trial);

}  // namespace assay::core
