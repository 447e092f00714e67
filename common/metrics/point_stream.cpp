#include "common/metrics/point_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay {

void PointStream::add(const Reading& reading) {
  if (series_.size() >= kMostMetrics && !has(reading.name)) {
    warn("names", fmt::format("a run can report {} metrics: '{}' and any further ones are ignored",
                              kMostMetrics, reading.name));
    return;
  }
  const auto [entry, is_new] = series_.try_emplace(reading.name);
  Series& series = entry->second;
  if (reading.source < series.source) return;

  const bool restarts = is_new || reading.source > series.source;
  const double count = restarts ? 1 : std::floor(series.last_step) + 1;
  Point point{reading.name, reading.step.kind == StepKind::Counted ? count : reading.step.number,
              reading.value};
  series.lowest_step = is_new ? point.step : std::min(series.lowest_step, point.step);
  if (restarts) {
    if (continues_ || !is_new) point.supersedes_from = series.lowest_step;
  } else if (reading.step.kind > series.kind) {
    point.supersedes_from = point.step;  // What came before was measured in another unit.
  } else if (point.step < series.last_step) {
    warn("backwards", fmt::format("the step of '{}' went backwards, from {} to {}. If that is not "
                                  "the script's step, name the right one in `metrics.step`",
                                  reading.name, series.last_step, point.step));
  }
  series.kind = restarts ? reading.step.kind : std::max(series.kind, reading.step.kind);
  series.source = reading.source;
  series.last_step = point.step;
  points_.push_back(std::move(point));
}

void PointStream::warn(const std::string& kind, std::string text) {
  if (warned_.insert(kind).second) warnings_.push_back(std::move(text));
}

std::vector<Point> PointStream::take_points() { return std::exchange(points_, {}); }

Strings PointStream::take_warnings() { return std::exchange(warnings_, {}); }

}  // namespace assay
