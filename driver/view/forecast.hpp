#pragma once

#include <optional>

#include "common/model/study_spec.hpp"

namespace assay {

// By whichever of trials, steps and the deadline will run out first.
struct Forecast {
  double share_done = 0;
  std::optional<double> seconds_left;
};

// The pace is that since `earlier`.
Forecast forecast(const StudySpec& spec, const Progress& now, const Progress& earlier = {});

}  // namespace assay
