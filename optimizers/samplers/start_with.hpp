#pragma once

#include <memory>

#include "common/model/study_spec.hpp"
#include "optimizers/sampler.hpp"

namespace assay {

// Proposes the study's `start_with`, with missing values drawn, and then whatever `rest` does.
std::unique_ptr<Sampler> start_with(const StudySpec& spec, std::int64_t seed,
                                    std::unique_ptr<Sampler> rest);

}  // namespace assay
