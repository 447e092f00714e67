#pragma once

#include "common/model/study_spec.hpp"
#include "optimizers/observation.hpp"
#include "optimizers/statistics/inference.hpp"

// How a trial's values follow from its runs. These functions touch no state.
namespace assay::core {

// The runs that count towards the trial, and so none of a retest.
std::vector<RunId> repeats_of(const Trial& trial);
std::vector<RunId> runs_of(const Trial& trial);

// Sets the run's values from one history per objective, or clears them if a curve is empty.
void evaluate(Run& run, const std::vector<MetricHistory>& histories,
              const std::vector<Objective>& objectives);
// The history must not be empty.
double value_by(Use use, const Run& run, const MetricHistory& history, const Objective& objective);

// Sets the trial's state and values from those of its runs.
void aggregate(Trial& trial);

// The first objective of the runs that went to their end, in the search or in the retest.
statistics::BySeed completed_values(const Trial& trial, bool of_retest);

// Null if the run has not reported that metric.
const Sample* last_report(const Run& run, const std::string& metric);

// False if the study has gained a parameter since, so that its command could not run the trial.
bool has_every_parameter(const Space& space, const Trial& trial);

// Optimizers see a trial with repeats as the mean of its runs.
Observation observation_of(const Trial& trial);

// The mean of the curves' best values so far, at the steps of the shortest.
Curve mean_of_bests(const std::vector<Curve>& curves, Direction direction);

}  // namespace assay::core
