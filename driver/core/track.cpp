#include "driver/core/track.hpp"

#include <algorithm>

namespace assay::core {

Track::Track(std::vector<MetricHistory> histories) : histories_(std::move(histories)) {
  if (!first_curve().empty()) furthest_step_ = first_curve().back().step;
}

void Track::erase(std::size_t objective) {
  histories_.at(objective) = {};
  if (objective != 0) return;
  pass_.reset();
  bests_.forget_from(0);
}

void Track::begin_pass() {
  pass_.emplace();
  judged_step_ = -INFINITY;
  bests_.forget_from(0);
}

void Track::forget_furthest_step() {
  furthest_step_ = judged_step_ = -INFINITY;
  repeats_steps_ = false;
}

std::optional<StepResult> Track::add(std::size_t objective, const Point& point,
                                     const Objective& first) {
  const Curve& curve = judged().curve;
  const bool repeated = !point.supersedes_from && !curve.empty() && curve.back().step == point.step;
  histories_.at(objective).add(point);
  if (objective != 0 || point.role == PointRole::Summary) return std::nullopt;
  if (pass_) pass_->add(point);

  furthest_step_ = std::max(furthest_step_, point.step);
  const bool is_latest = !curve.empty() && curve.back().step == point.step;
  if (!is_latest || point.supersedes_from) bests_.forget_from(0);
  if (is_latest) bests_.forget_from(curve.size() - 1);
  repeats_steps_ = repeats_steps_ || repeated;
  if (!is_latest || repeated) return std::nullopt;

  // A run that reports several times a step has settled a step only when the next one begins.
  if (repeats_steps_ && curve.size() < 2) return std::nullopt;
  const std::size_t settled = curve.size() - (repeats_steps_ ? 2 : 1);
  judged_step_ = curve[settled].step;
  return bests_.at(judged(), settled, first);
}

std::optional<StepResult> Track::result_by(double step, const Objective& first) {
  const Curve& curve = judged().curve;
  const auto after = std::ranges::upper_bound(curve, step, {}, &Sample::step);
  if (after == curve.begin()) return std::nullopt;
  return bests_.at(judged(), after - curve.begin() - 1, first);
}

}  // namespace assay::core
