#include "driver/core/track.hpp"

#include <algorithm>

namespace assay::core {

Track::Track(std::vector<MetricHistory> histories) : histories_(std::move(histories)) {
  if (!first_curve().empty()) furthest_step_ = first_curve().back().step;
}

void Track::erase(std::size_t objective) {
  histories_.at(objective) = {};
  if (objective == 0) bests_.clear();
}

void Track::forget_furthest_step() {
  furthest_step_ = judged_step_ = -INFINITY;
  repeats_steps_ = false;
}

std::optional<StepResult> Track::add(std::size_t objective, const Point& point,
                                     Direction direction) {
  const Curve& curve = histories_.at(objective).curve;
  const bool repeated = !point.supersedes_from && !curve.empty() && curve.back().step == point.step;
  histories_[objective].add(point);
  if (objective != 0 || point.role == PointRole::Summary) return std::nullopt;

  furthest_step_ = std::max(furthest_step_, point.step);
  const bool is_latest = !curve.empty() && curve.back().step == point.step;
  if (!is_latest || point.supersedes_from) bests_.clear();
  if (is_latest && bests_.size() == curve.size()) bests_.pop_back();
  repeats_steps_ = repeats_steps_ || repeated;
  if (!is_latest || repeated) return std::nullopt;

  // A run that reports several times a step has settled a step only when the next one begins.
  if (repeats_steps_ && curve.size() < 2) return std::nullopt;
  const StepResult result = result_at(curve.size() - (repeats_steps_ ? 2 : 1), direction);
  judged_step_ = result.step;
  return result;
}

std::optional<StepResult> Track::result_by(double step, Direction direction) {
  const Curve& curve = first_curve();
  const auto after = std::ranges::upper_bound(curve, step, {}, &Sample::step);
  if (after == curve.begin()) return std::nullopt;
  return result_at(after - curve.begin() - 1, direction);
}

StepResult Track::result_at(std::size_t index, Direction direction) {
  const Curve& curve = first_curve();
  while (bests_.size() <= index) {
    const double value = curve[bests_.size()].value;
    bests_.push_back(bests_.empty() || is_better(direction, value, bests_.back()) ? value
                                                                                  : bests_.back());
  }
  return {index == 0 ? -INFINITY : curve[index - 1].step, curve[index].step, curve[index].value,
          bests_[index]};
}

}  // namespace assay::core
