#pragma once

#include "driver/core/state.hpp"

// What runs next, how many executors that takes, and when the study is over.
namespace assay::core {

// Does whatever the state now allows. Called before each batch is taken.
void advance(State& state);

// Whether the queue has a run, once a paused one has been let go on or a new trial drawn.
bool has_run_ready(State& state);

// Whether the target, `total_steps` or the deadline leaves room for more runs of the search.
bool is_within_limits(const State& state);

// Nothing new starts, and running trials are interrupted. The first conclusion stands.
void conclude(State& state, Conclusion conclusion);

}  // namespace assay::core
