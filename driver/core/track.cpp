#include "driver/core/track.hpp"

#include <algorithm>

namespace assay::core {

Track::Track(std::vector<MetricHistory> histories) : histories_(std::move(histories)) {
  if (!first_curve().empty()) furthest_step_ = first_curve().back().step;
}

void Track::erase(std::size_t objective) {
  histories_.at(objective) = {};
  if (objective == 0) forget_from(0);
}

void Track::forget_furthest_step() {
  furthest_step_ = judged_step_ = -INFINITY;
  repeats_steps_ = false;
}

std::optional<StepResult> Track::add(std::size_t objective, const Point& point,
                                     const Objective& first) {
  const Curve& curve = histories_.at(objective).curve;
  const bool repeated = !point.supersedes_from && !curve.empty() && curve.back().step == point.step;
  histories_[objective].add(point);
  if (objective != 0 || point.role == PointRole::Summary) return std::nullopt;

  furthest_step_ = std::max(furthest_step_, point.step);
  const bool is_latest = !curve.empty() && curve.back().step == point.step;
  if (!is_latest || point.supersedes_from) forget_from(0);
  if (is_latest) forget_from(curve.size() - 1);
  repeats_steps_ = repeats_steps_ || repeated;
  if (!is_latest || repeated) return std::nullopt;

  // A run that reports several times a step has settled a step only when the next one begins.
  if (repeats_steps_ && curve.size() < 2) return std::nullopt;
  const std::size_t settled = curve.size() - (repeats_steps_ ? 2 : 1);
  judged_step_ = curve[settled].step;
  return result_at(settled, first);
}

std::optional<StepResult> Track::result_by(double step, const Objective& first) {
  const Curve& curve = first_curve();
  const auto after = std::ranges::upper_bound(curve, step, {}, &Sample::step);
  if (after == curve.begin()) return std::nullopt;
  return result_at(after - curve.begin() - 1, first);
}

void Track::forget_from(std::size_t index) {
  bests_.resize(std::min(bests_.size(), index));
  means_.forget_from(index);
}

// There is none until the objective's window is full.
std::optional<StepResult> Track::result_at(std::size_t index, const Objective& first) {
  const Curve& curve = first_curve();
  const auto value_at = [&](std::size_t at) {
    if (!first.window.is_set()) return curve[at].value;
    return means_.at(histories_.front(), at, first.window, curve[at].step).value_or(NAN);
  };
  while (bests_.size() <= index) {
    const double value = value_at(bests_.size());
    const double record = bests_.empty() ? NAN : bests_.back();
    bests_.push_back(std::isnan(record) || is_better(first.direction, value, record) ? value
                                                                                     : record);
  }
  if (std::isnan(bests_[index])) return std::nullopt;
  const bool is_first = index == 0 || std::isnan(bests_[index - 1]);
  return StepResult{is_first ? -INFINITY : curve[index - 1].step, curve[index].step,
                    value_at(index), bests_[index]};
}

}  // namespace assay::core
