#pragma once

#include <string>

#include "common/model/study_spec.hpp"

namespace assay {

// Writes the event file that gives TensorBoard's HParams page its columns. Throws Error.
void export_experiment(const std::string& study_dir, const StudySpec& spec);

}  // namespace assay
