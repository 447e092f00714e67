#pragma once

#include <string>

#include "common/model/study_spec.hpp"
#include "driver/config/document.hpp"

// The user's files that runs get copies of: `config` and `ablation.dataset`. Both throw UsageError.
namespace assay::config {

// Reads the config into `spec`, checks the data sets, and sees whether the script needs `wandb`.
// Returns warnings.
Strings load_inputs(const Node& study, StudySpec& spec);

// Runs work in `folder`, and get their config from the copy there.
void move_to_snapshot(const Node& study, StudySpec& spec, const std::string& folder);

}  // namespace assay::config
