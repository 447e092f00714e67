#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/report/study_view.hpp"
#include "optimizers/statistics/inference.hpp"

namespace assay {

struct Finalist {
  Trial trial;
  statistics::Estimate fresh;  // Of its runs on the retest's seeds.
  statistics::Estimate gap;    // It minus the winner, in pairs.
  std::optional<double> p;     // Of that gap, adjusted for the number of finalists.
  bool is_behind = false;      // Beyond doubt.
  bool has_diverged = false;
};

// The winner first. Empty unless the retest has finished, for the trials that lead now.
std::vector<Finalist> finalists_of(const StudyView& study);

Value retest_json(const std::vector<Finalist>& finalists);
std::string retest_text(const StudyView& study, const std::vector<Finalist>& finalists);

}  // namespace assay
