#pragma once

#include "driver/core/state.hpp"

namespace assay::core {

// The trial's state has changed. Orders whatever checkpoints `keep` no longer spares to be deleted.
void review_checkpoints(State& state, const Trial& trial);
// The same for all trials, since a crash may have come between a ranking and its deletions.
void review_all_checkpoints(State& state);

}  // namespace assay::core
