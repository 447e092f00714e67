#pragma once

#include <memory>

#include "common/model/study_spec.hpp"
#include "optimizers/sampler.hpp"

namespace assay {

// Returns a sampler that gets its proposals from the study's own program, as
// docs/reference/external-search.md describes. The program starts when the first proposal is
// needed. Each proposal blocks, and throws Error if the program is at fault.
std::unique_ptr<Sampler> make_external_sampler(const StudySpec& spec, std::int64_t seed);

}  // namespace assay
