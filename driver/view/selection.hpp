#pragma once

#include "driver/view/study_view.hpp"

namespace assay {

struct TrialQuery {
  std::string sort;  // A column, with a leading - to turn the order round.
  std::optional<std::int64_t> top;
  std::string where;  // An expression over the columns.
};

// The ids of the trials that the query asks for, in order. It gives nothing for an empty query.
// Throws UsageError.
std::optional<std::vector<TrialId>> select_trials(const StudyView& study, const TrialQuery& query);

}  // namespace assay
