#include "common/metrics/point_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay {

void PointStream::add(const Reading& reading) {
  if (series_.size() >= kMostMetrics && !has(reading.name) && !is_listed(reading.name, declared_)) {
    warn("names", fmt::format("a run can report {} metrics: '{}' and any further ones are ignored",
                              kMostMetrics, reading.name));
    return;
  }
  const auto [entry, is_new] = series_.try_emplace(reading.name);
  Series& series = entry->second;
  if (reading.source < series.source) return;

  if (reading.is_old) {
    // It settles which source the metric has, even if the driver knows the point.
    series = {reading.source, reading.step.kind, is_new ? reading.step.number : series.lowest_step,
              reading.step.number, true};
    const Value* known = find_field(last_steps_, reading.name);
    if (known == nullptr || reading.step.number > known->number())
      points_.push_back({reading.name, reading.step.number, reading.value});
    return;
  }
  const bool follows_old = std::exchange(series.is_old, false);
  const bool restarts = is_new || reading.source > series.source;
  const double count = restarts ? 1 : std::floor(series.last_step) + 1;
  Point point{reading.name, reading.step.kind == StepKind::Counted ? count : reading.step.number,
              reading.value};
  series.lowest_step = is_new ? point.step : std::min(series.lowest_step, point.step);
  if (restarts) {
    if (continues_ || !is_new) point.supersedes_from = series.lowest_step;
  } else if (reading.erases_from) {
    point.supersedes_from = std::min(*reading.erases_from, point.step);
  } else if (reading.step.kind > series.kind) {
    point.supersedes_from = point.step;  // What came before was measured in another unit.
  } else if (point.step < series.last_step && !follows_old) {
    warn("backwards", fmt::format("the step of '{}' went backwards, from {} to {}. If that is not "
                                  "the script's step, name the right one in `metrics.step`",
                                  reading.name, series.last_step, point.step));
  }
  series.kind = restarts ? reading.step.kind : std::max(series.kind, reading.step.kind);
  series.source = reading.source;
  series.last_step = point.step;
  points_.push_back(std::move(point));
}

void PointStream::add_final(const std::string& name, double value) {
  if (const auto step = last_step_of(name)) return points_.push_back({name, *step, value});
  add({.name = name, .value = value, .source = Source::Client});
}

std::optional<double> PointStream::last_step_of(const std::string& name) const {
  if (const auto found = series_.find(name); found != series_.end()) return found->second.last_step;
  const Value* known = find_field(last_steps_, name);
  return known != nullptr ? known->number() : std::nullopt;
}

std::optional<Source> PointStream::source_of(const std::string& name) const {
  const auto found = series_.find(name);
  return found == series_.end() ? std::nullopt : std::optional(found->second.source);
}

void PointStream::warn(const std::string& kind, std::string text) {
  if (warned_.insert(kind).second) warnings_.push_back(std::move(text));
}

std::vector<Point> PointStream::take_points() { return std::exchange(points_, {}); }

Strings PointStream::take_warnings() { return std::exchange(warnings_, {}); }

}  // namespace assay
