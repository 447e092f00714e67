#pragma once

#include "driver/core/state.hpp"

// Tells a bad host from bad trials by asking another host for a second opinion.
namespace assay::core {

// Called after the attempt has been settled.
void weigh_outcome(State& state, Member& member, RunId run, const Outcome& outcome);

}  // namespace assay::core
