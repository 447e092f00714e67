#include "driver/view/forecast.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

Forecast forecast(const StudySpec& spec, const Progress& now, const Progress& earlier) {
  Forecast result;
  const auto weigh = [&](double before, double done, double total) {
    result.share_done = std::clamp(done / total, result.share_done, 1.0);
    if (done <= before) return;
    const double left = (now.seconds - earlier.seconds) / (done - before) * (total - done);
    result.seconds_left = std::clamp(left, 0.0, result.seconds_left.value_or(INFINITY));
  };
  if (now.total > 0)
    weigh(static_cast<double>(earlier.finished()), static_cast<double>(now.finished()),
          static_cast<double>(*now.total));
  if (spec.total_steps) weigh(earlier.steps, now.steps, *spec.total_steps);
  if (spec.total_time) weigh(earlier.run_seconds, now.run_seconds, to_seconds(*spec.total_time));
  if (spec.total_gpu_time)
    weigh(earlier.gpu_seconds, now.gpu_seconds, to_seconds(*spec.total_gpu_time));
  if (spec.deadline) weigh(earlier.seconds, now.seconds, to_seconds(*spec.deadline));
  return result;
}

}  // namespace assay
