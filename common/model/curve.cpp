#include "common/model/curve.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

Curve::iterator first_from(Curve& curve, double step) {
  return std::ranges::lower_bound(curve, step, {}, &Sample::step);
}

}  // namespace

void add_point(Curve& curve, const Point& point) {
  if (point.role == PointRole::Summary) return;
  if (point.supersedes_from) curve.erase(first_from(curve, *point.supersedes_from), curve.end());
  const auto place = first_from(curve, point.step);
  if (place != curve.end() && place->step == point.step) {
    place->value = point.value;
  } else {
    curve.insert(place, {point.step, point.value});
  }
}

void MetricHistory::add(const Point& point) {
  if (const auto from = point.supersedes_from) {
    curve.erase(first_from(curve, *from), curve.end());
    replaced.erase(replaced.lower_bound(*from), replaced.end());
  }
  if (curve.empty() && std::isnan(point.value)) return;
  // With no report to stand beside, a summary is the only value that there is.
  if (curve.empty()) return curve.push_back({point.step, point.value});
  const auto place = first_from(curve, point.step);
  if (point.role == PointRole::Report && place != curve.end() && place->step == point.step) {
    Replaced& earlier = replaced[point.step];
    earlier = {earlier.count + 1, earlier.total + place->value};
  }
  add_point(curve, point);
}

double MetricHistory::summarize(Use use, Direction direction, double last) const {
  double best = curve.front().value;
  long double sum = 0;  // Values near the largest double must not overflow.
  auto count = static_cast<long double>(curve.size());
  for (const Sample& sample : curve) {
    if (!std::isfinite(sample.value)) return NAN;
    if (is_better(direction, sample.value, best)) best = sample.value;
    sum += sample.value;
  }
  if (use != Use::Mean) return use == Use::Best ? best : std::isfinite(last) ? last : NAN;
  for (const auto& [step, earlier] : replaced) {
    sum += earlier.total;
    count += earlier.count;
  }
  return static_cast<double>(sum / count);
}

}  // namespace assay
