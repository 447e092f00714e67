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
  if (!is_latest || point.supersedes_from || summarized_ == curve.size()) summarized_ = 0;
  repeats_steps_ = repeats_steps_ || repeated;
  if (!is_latest || repeated) return std::nullopt;

  // A run that reports several times a step has settled a step only when the next one begins.
  if (!repeats_steps_) return standing_at(curve.size() - 1, direction);
  if (curve.size() < 2) return std::nullopt;
  return standing_at(curve.size() - 2, direction);
}

Standing Track::standing_at(std::size_t index, Direction direction) {
  const Curve& curve = curves_.front();
  judged_step_ = curve[index].step;
  for (; summarized_ <= index; ++summarized_) {
    const double value = curve[summarized_].value;
    if (summarized_ == 0 || is_better(direction, value, best_)) best_ = value;
  }
  return {index == 0 ? -INFINITY : curve[index - 1].step, curve[index].step, curve[index].value,
          best_};
}

}  // namespace assay::core
