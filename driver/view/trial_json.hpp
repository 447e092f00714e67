#pragma once

#include <string>

#include "driver/view/repeats.hpp"
#include "driver/view/study_view.hpp"

namespace assay {

// These three help to lay trials out in rows. The last adds the names that `names` lacks.
Value objective_value(const Trial& trial, std::size_t index);
Value field_or_null(const Map& map, const std::string& name);
void add_names(const Map& fields, Strings& names);

Map metrics_of(const Run& run);  // Each at its last step, and its seconds once it has finished.
std::int64_t missing_runs(const Trial& trial);

// The step at which the run was stopped, or else that of its last report of `metric`.
std::optional<double> step_reached(const Run& run, const std::string& metric);

Map trial_json(const std::string& study_dir, const Trial& trial);

// Whether it meets `require`. It is null until the trial has finished.
Value feasibility_of(const StudySpec& spec, const Trial& trial);

// With `use: best`, each metric at the step of the trial's value. With repeats it is the mean over
// their own best steps.
Map metrics_at_best(const StudyView& study, const Trial& trial);
std::optional<double> best_step_of(const StudySpec& spec,
                                   const Trial& trial);  // Repeats have none.

// The trial's own JSON, with its ruling and its best step.
Map listed_json(const StudyView& study, const core::Standings& standings, const Trial& trial);

// {name: [[step, value], ...]}. With repeats, the mean of the runs that reported at each step.
Map curves_json(Store& store, const Trial& trial);

// With the command that reproduces it.
Map winner_json(const StudyView& study, const Trial& trial);

// "val_loss=0.21", with the spread of any repeats, or empty text if it has no value.
std::string describe_values(const Trial& trial, const std::vector<Objective>& objectives);

}  // namespace assay
