#include "driver/core/track.hpp"

#include <algorithm>

namespace assay::core {

Track::Track(std::vector<Curve> curves) : curves_(std::move(curves)) {
  if (!curves_.front().empty()) furthest_step_ = curves_.front().back().step;
}

std::optional<Standing> Track::add(std::size_t objective, const Point& point, Direction direction) {
  Curve& curve = curves_.at(objective);
  const bool repeated = !point.supersedes_from && !curve.empty() && curve.back().step == point.step;
  add_point(curve, point);
  if (objective != 0) return std::nullopt;

  furthest_step_ = std::max(furthest_step_, point.step);
  const bool is_latest = curve.back().step == point.step;
  if (!is_latest || point.supersedes_from) bests_.clear();
  if (bests_.size() == curve.size()) bests_.pop_back();
  repeats_steps_ = repeats_steps_ || repeated;
  if (!is_latest || repeated) return std::nullopt;

  // A run that reports several times a step has settled a step only when the next one begins.
  if (repeats_steps_ && curve.size() < 2) return std::nullopt;
  const Standing standing = standing_at(curve.size() - (repeats_steps_ ? 2 : 1), direction);
  judged_step_ = standing.step;
  return standing;
}

std::optional<Standing> Track::standing_by(double step, Direction direction) {
  const Curve& curve = curves_.front();
  const auto after = std::ranges::upper_bound(curve, step, {}, &Sample::step);
  if (after == curve.begin()) return std::nullopt;
  return standing_at(after - curve.begin() - 1, direction);
}

Standing Track::standing_at(std::size_t index, Direction direction) {
  const Curve& curve = curves_.front();
  while (bests_.size() <= index) {
    const double value = curve[bests_.size()].value;
    bests_.push_back(bests_.empty() || is_better(direction, value, bests_.back()) ? value
                                                                                  : bests_.back());
  }
  return {index == 0 ? -INFINITY : curve[index - 1].step, curve[index].step, curve[index].value,
          bests_[index]};
}

}  // namespace assay::core
