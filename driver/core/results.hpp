#pragma once

#include <vector>
#include "driver/core/state.hpp"

// What a run's points and outcome make of it.
namespace assay::core {

// Judges the run by each as it comes.
void record_points(State& state, RunId id, std::vector<Point> points);

// Ends the run, whose objective is not finite at that point.
void diverge(State& state, RunId id, const Point& point);

// The first step after `judged_step` whose report may end or pause the run. Infinite if none can.
double next_decision(const State& state, RunId id, double judged_step);

// None of the run's processes is left. It is finished, paused, or queued again.
void settle(State& state, RunId id, const Outcome& outcome);

// Counts the steps up to this one against `total_steps`, unless they have been.
void charge(State& state, Run& run, double step);
double steps_left(const State& state);
double steps_left_per_repeat(const State& state);

}  // namespace assay::core
