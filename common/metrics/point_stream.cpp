#include "common/metrics/point_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay {
namespace {

// Once this many readings are kept for a possible change of unit, the units are settled.
constexpr std::size_t kMostKept = 100'000;

}  // namespace

void PointStream::add(Reading reading) {
  const std::string& name = reading.name;
  if (series_.size() >= kMostMetrics && !has(name) && !is_listed(name, context_.metrics.names)) {
    warn("names", fmt::format("a run can report {} metrics: '{}' and any further ones are ignored",
                              kMostMetrics, name));
    return;
  }
  const auto [entry, is_new] = series_.try_emplace(name);
  Series& series = entry->second;
  if (reading.source < series.source) return;
  const bool restarts = is_new || reading.source > series.source || reading.starts_series;
  if (restarts) begin(series, reading);

  const StepUnit former = series.unit;
  const StepUnit unit = series.unit = unit_for(series, reading);
  series.kind = reading.kind;
  if (series.kind) series.kind->scale = series.scale;
  if (series.kind && reading.source == Source::File && pinned(name, Source::File) == nullptr) {
    series.kind->unit = unit;
    series.kind->may_change_unit =
        unit != StepUnit::Epoch && !series.is_settled && series.units.awaits_epoch();
    series.kind->rule += static_cast<std::int64_t>(unit);
  }
  const std::size_t first_sent = points_.size();
  const double former_step = series.last_step;
  const std::optional<double> lowest_step = series.lowest_step;
  const bool changes_unit = !restarts && !reading.has_named_step && unit != former;
  if (changes_unit) {
    series.count = series.kept.empty() ? 0 : resumed_count(name, series);
    for (const Kept& kept : series.kept) {
      if (unit == StepUnit::Report || kept.at.in(unit))
        send(series, name, kept).line = reading.line;
    }
  }
  const Kept latest{reading.at, reading.value * (reading.scale / series.scale), reading.role};
  if (!series.is_settled) ++kept_, series.kept.push_back(latest);
  send(series, name, latest).line = std::move(reading.line);
  const double step = series.last_step;

  const bool follows_old = std::exchange(series.is_old, reading.is_old);
  std::optional<double>& supersedes_from = points_[first_sent].supersedes_from;
  if (reading.is_old) {
    // An old reading settles the metric's source, but points that the driver has are not resent.
    const double known = earlier_last_step(name).value_or(-INFINITY);
    const auto is_known = [&](const Point& point) { return point.step <= known; };
    points_.erase(std::remove_if(points_.begin() + first_sent, points_.end(), is_known),
                  points_.end());
  } else if (restarts || changes_unit) {
    if (context_.continues || lowest_step) supersedes_from = series.lowest_step;
  } else if (reading.erases_from) {
    const bool is_in_its_unit = reading.has_named_step || unit == StepUnit::Step;
    supersedes_from = is_in_its_unit ? std::min(*reading.erases_from, step) : step;
  } else if (step < former_step && !follows_old && reading.role == PointRole::Report &&
             reading.source != Source::Text) {
    warn("backwards", fmt::format("the step of '{}' went backwards, from {} to {}. If that is not "
                                  "the script's step, name the right one in `metrics.step`",
                                  name, former_step, step));
  }
}

void PointStream::begin(Series& series, const Reading& reading) {
  const SeriesChoice* choice = pinned(reading.name, reading.source);
  kept_ -= series.kept.size();
  series = {.source = reading.source,
            .scale = choice != nullptr ? choice->kind.scale : reading.scale,
            .lowest_step = series.lowest_step,
            .is_old = reading.is_old};
  series.count = resumed_count(reading.name, series);
}

StepUnit PointStream::unit_for(Series& series, const Reading& reading) {
  const bool is_first = series.last_at.is_empty() && series.kept.empty();
  // A correction at the same step does not show that a counter stands still.
  if (is_first || reading.role == PointRole::Report || reading.at.unit() > series.last_at.unit())
    series.units.observe(reading.at);
  series.last_at = reading.at;
  if (reading.has_named_step) return series.is_settled = true, reading.at.unit();
  if (series.is_settled) return series.unit;
  // A file's other columns go by the same steps as the objective.
  const Strings& names = context_.metrics.names;
  const std::string& model = reading.kind || names.empty() ? reading.name : names.front();
  const SeriesChoice* choice = pinned(model, reading.source);
  StepUnit wanted =
      choice != nullptr ? choice->kind.unit : unit_of_step(stated(model, reading.source).step);
  series.is_settled = kept_ >= kMostKept || wanted == StepUnit::Report || reading.at.in(wanted);
  if (const auto lead = names.empty() ? series_.end() : series_.find(names.front());
      wanted == StepUnit::Unknown && lead != series_.end() && &lead->second != &series) {
    const std::optional<SeriesKind>& kind = lead->second.kind;
    wanted = kind ? kind->unit : lead->second.unit;
    if (wanted == StepUnit::Report) wanted = StepUnit::Unknown;
  }
  return series.units.unit(wanted);
}

// Returns the step from which a resumed run counts its reports. It is 0 for a series that starts
// with the readings of earlier attempts, since that series counts them itself.
double PointStream::resumed_count(const std::string& name, const Series& series) const {
  return context_.resumes && !series.is_old ? std::floor(earlier_last_step(name).value_or(0)) : 0;
}

Point& PointStream::send(Series& series, const std::string& name, const Kept& reading) {
  series.last_step = series.unit == StepUnit::Report
                         ? series.count + 1
                         : reading.at.in(series.unit).value_or(series.last_step);
  series.count = std::floor(series.last_step);
  series.lowest_step = std::min(series.last_step, series.lowest_step.value_or(INFINITY));
  return points_.emplace_back(
      Point{name, series.last_step, reading.value, {}, reading.role, series.kind});
}

void PointStream::add_final(const std::string& name, double value, PointRole role) {
  if (const auto step = last_step_of(name))
    return points_.push_back({name, *step, value, {}, role});
  add({.name = name, .value = value, .source = Source::Client, .has_named_step = true});
}

std::optional<double> PointStream::earlier_last_step(const std::string& name) const {
  const Value* known = find_field(context_.last_steps, name);
  return known != nullptr ? known->number() : std::nullopt;
}

std::optional<double> PointStream::last_step_of(const std::string& name) const {
  const auto found = series_.find(name);
  return found != series_.end() ? found->second.last_step : earlier_last_step(name);
}

std::optional<Source> PointStream::source_of(const std::string& name) const {
  const auto found = series_.find(name);
  return found == series_.end() ? std::nullopt : std::optional(found->second.source);
}

std::optional<SeriesChoice> PointStream::choice_of(const std::string& name) const {
  const auto found = series_.find(name);
  if (found == series_.end() || !found->second.kind) return std::nullopt;
  const Series& series = found->second;
  const std::string word(series.last_at.word_for(series.unit));
  return SeriesChoice{.name = name,
                      .kind = *series.kind,
                      .rule = {.step = series.unit == StepUnit::Report ? kCountedStep : word}};
}

const SeriesChoice* PointStream::pinned(std::string_view name, Source source) const {
  const SeriesChoice* choice = find_choice(context_.choices, name, source);
  return choice != nullptr && choice->is_pinned() ? choice : nullptr;
}

ReadingRule PointStream::stated(const std::string& name, Source source) const {
  ReadingRule rule = context_.metrics.rule_for(name);
  // A study that has no stored rules knows only what its steps count.
  if (const SeriesChoice* choice = find_choice(context_.choices, name, source);
      choice != nullptr && choice->kind.rule == kUnrecordedRule && rule.step.empty())
    rule.step = choice->rule.step;
  return rule;
}

void PointStream::warn(const std::string& kind, std::string text) {
  if (warned_.insert(kind).second) warnings_.push_back(std::move(text));
}

std::vector<Point> PointStream::take_points() {
  std::vector<Point> taken = std::exchange(points_, {});
  points_.reserve(taken.size());
  return taken;
}

Strings PointStream::take_warnings() { return std::exchange(warnings_, {}); }

}  // namespace assay
