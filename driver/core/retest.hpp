#pragma once

#include "driver/core/state.hpp"

// The finalists' runs on fresh seeds, once the search is over.
namespace assay::core {

// False if the finalists have all of theirs already. This reads every trial.
bool queue_retest(State& state);

// How long before the deadline the search must end, for the retest to fit.
double seconds_for_retest(const State& state);

}  // namespace assay::core
