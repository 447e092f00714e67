#pragma once

#include <functional>
#include <string>

#include "driver/report/study_view.hpp"

namespace assay {

Map trial_json(const std::string& study_dir, const Trial& trial);

// With the command that reproduces it.
Map curves_json(Store& store, RunId run);  // {name: [[step, value], ...]}
Map winner_json(const StudyView& study, const Trial& trial);

// "val_loss=0.21", or empty text if it has no value.
std::string describe_values(const std::vector<double>& values,
                            const std::vector<Objective>& objectives);

std::string trials_table(const StudyView& study);
void write_trials_csv(const StudyView& study, const std::function<void(std::string_view)>& write);

}  // namespace assay
