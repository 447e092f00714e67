#pragma once

#include <string>

#include "driver/view/study_view.hpp"
#include "optimizers/statistics/importance.hpp"

namespace assay {

struct ImportanceReport {
  statistics::Importance importance;
  Strings warnings;
  std::string refusal;  // Why there are no shares.
};

ImportanceReport assess_importance(const StudyView& study, std::size_t objective = 0);

Map importance_json(const ImportanceReport& report);
std::string importance_table(const ImportanceReport& report, const Objective& objective);

}  // namespace assay
