#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/core/retest.hpp"
#include "driver/view/study_view.hpp"

namespace assay {

using core::Finalist;

// The winner first. Empty unless the retest has finished, for the trials that lead now.
std::vector<Finalist> finalists_of(const StudyView& study);

Value retest_json(const std::vector<Finalist>& finalists);
std::vector<TrialId> level_with_winner(const std::vector<Finalist>& finalists);
std::string standing_of(const Finalist& finalist);

// The search's best trial, if the study has gained a parameter since and so cannot retest it.
std::optional<TrialId> outdated_leader(const StudyView& study);

}  // namespace assay
