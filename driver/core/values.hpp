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

// A run that is run again keeps its earlier result, which goes on counting for the trial's values
// and its ruling. The second of these puts that result in the run's place.
bool has_earlier_result(const Trial& trial);
void restore_earlier_result(Run& run);
Trial as_before_retry(Trial trial);

// The first objective of each seed whose runs all went to their end, in the search or in the
// retest.
statistics::BySeed completed_values(const Trial& trial, bool of_retest);

// Null if the run has not reported that metric.
const Sample* last_report(const Run& run, const std::string& metric);

// The last value of each metric that all of its valued runs have, as their mean.
std::map<std::string, double> final_metrics(const Trial& trial);

// Sets `unmet` and `shortfall`. The trial must have its parameters and metrics.
void check_requirements(Trial& trial, const StudySpec& spec);

// The same, and sets `outdated` and `exact_key` for the study as it now stands.
void check_against_study(Trial& trial, const StudySpec& spec);

// The runs that a trial of the study should have, but for which it has no value.
std::int64_t runs_without_value(const Trial& trial, const StudySpec& spec);

// Whether one of its repeats was stopped for one of these causes.
bool was_stopped_for(const Trial& trial, std::initializer_list<StopCause> causes);

// Optimizers see a trial with repeats as the mean of its runs.
Observation observation_of(const Trial& trial, const StudySpec& spec);

// The mean of the curves' latest values, at the steps of the shortest.
Curve mean_of_curves(const std::vector<Curve>& curves);

}  // namespace assay::core
