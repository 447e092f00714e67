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

void WindowMeans::extend(const MetricHistory& history, std::size_t size) {
  while (totals_.size() <= size) {
    const Sample& sample = history.curve[totals_.size() - 1];
    const auto found = history.replaced.find(sample.step);
    const Replaced earlier = found != history.replaced.end() ? found->second : Replaced{};
    totals_.push_back({totals_.back().sum + sample.value + earlier.total,
                       totals_.back().count + 1 + earlier.count});
  }
}

std::optional<double> WindowMeans::at(const MetricHistory& history, std::size_t index,
                                      Window window, double last_step) {
  extend(history, index + 1);
  const Curve& curve = history.curve;
  const Totals& end = totals_[index + 1];
  std::ptrdiff_t first = 0;
  if (window.reports > 0) {
    const double spare = end.count - static_cast<double>(window.reports);
    if (spare < 0) return std::nullopt;
    first = std::ranges::upper_bound(totals_, spare, {}, &Totals::count) - totals_.begin() - 1;
  } else {
    constexpr double kSlack = 1 - 1e-9;  // A tenth of 30 steps must not be a little over 3.
    const double origin = std::min(curve.front().step, 0.0);
    const double start = curve[index].step - window.share * (last_step - origin) * kSlack;
    if (start < origin) return std::nullopt;
    first = std::ranges::lower_bound(curve, start, {}, &Sample::step) - curve.begin();
  }
  return static_cast<double>((end.sum - totals_[first].sum) / (end.count - totals_[first].count));
}

double WindowMeans::of_all(const MetricHistory& history) {
  extend(history, history.curve.size());
  return static_cast<double>(totals_.back().sum / totals_.back().count);
}

MetricHistory windowed(const MetricHistory& history, Window window) {
  const Curve& curve = history.curve;
  if (!window.is_set() || curve.empty()) return history;
  WindowMeans means;
  MetricHistory smooth;
  for (std::size_t index = 0; index < curve.size(); ++index) {
    if (const auto mean = means.at(history, index, window, curve.back().step))
      smooth.curve.push_back({curve[index].step, *mean});
  }
  if (smooth.curve.empty()) smooth.curve.push_back({curve.back().step, means.of_all(history)});
  return smooth;
}

}  // namespace assay
