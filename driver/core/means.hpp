#pragma once

#include <optional>
#include <vector>

#include "driver/core/state.hpp"

// What optimizers see of a trial with repeats: the mean of its runs. With one run, that run.
namespace assay::core {

// Those that count towards the trial, and so none of a retest.
std::vector<RunId> repeats_of(const Trial& trial);

Observation observation_of(const Trial& trial);

// The mean at the last step that all of the trial's runs have reached, if `own`, the news from one
// of them, has moved that step on.
std::optional<StepResult> mean_standing(State& state, RunId id, const StepResult& own);

// The mean of the curves' best values so far, at the steps of the shortest.
Curve mean_of_bests(const std::vector<Curve>& curves, Direction direction);

}  // namespace assay::core
