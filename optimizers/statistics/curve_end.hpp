#pragma once

#include <optional>
#include <vector>

namespace assay::statistics {

struct CurveEnd {
  double noise = 0;  // This is the deviation of one report. It is 0 for a curve that never turns.
  bool is_improving =
      false;  // Its last quarter still gained, beyond the noise and enough to matter.
};

// `losses` are a run's reports in order. There is no answer for fewer than eight.
std::optional<CurveEnd> end_of_curve(std::vector<double> losses);

}  // namespace assay::statistics
