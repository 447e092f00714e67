#include "common/model/curve.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

void add_point(Curve& curve, const Point& point) {
  const auto first_at = [&](double step) {
    return std::ranges::lower_bound(curve, step, {}, &Sample::step);
  };
  if (point.supersedes_from) curve.erase(first_at(*point.supersedes_from), curve.end());
  const auto place = first_at(point.step);
  if (place != curve.end() && place->step == point.step) {
    place->value = point.value;
  } else {
    curve.insert(place, {point.step, point.value});
  }
}

double summarize(const Curve& curve, Use use, Direction direction) {
  double best = curve.front().value;
  long double sum = 0;  // Values near the largest double must not overflow.
  for (const Sample& sample : curve) {
    if (!std::isfinite(sample.value)) return NAN;
    if (is_better(direction, sample.value, best)) best = sample.value;
    sum += sample.value;
  }
  if (use == Use::Mean) return static_cast<double>(sum / static_cast<long double>(curve.size()));
  return use == Use::Best ? best : curve.back().value;
}

}  // namespace assay
