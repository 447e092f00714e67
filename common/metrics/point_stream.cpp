#include "common/metrics/point_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay {
namespace {

// Beyond this many, a series keeps only its latest reading for a change of unit.
constexpr std::size_t kMostKept = 100'000;

}  // namespace

void PointStream::add(const Reading& reading) {
  const std::string& name = reading.name;
  if (series_.size() >= kMostMetrics && !has(name) && !is_listed(name, context_.declared)) {
    warn("names", fmt::format("a run can report {} metrics: '{}' and any further ones are ignored",
                              kMostMetrics, name));
    return;
  }
  const auto [entry, is_new] = series_.try_emplace(name);
  Series& series = entry->second;
  if (reading.source < series.source) return;
  const bool restarts = is_new || reading.source > series.source || reading.starts_series;
  if (restarts) begin(series, reading);

  // A correction at the same step does not show that a counter stands still.
  if (restarts || reading.role == PointRole::Report || reading.at.unit() > series.last_at.unit()) {
    series.units.observe(reading.at);
    series.last_at = reading.at;
  }
  const bool keeps_basic_unit = context_.has_fixed_units && reading.basic_at;
  const bool is_given = reading.has_named_step || keeps_basic_unit;
  const Position& at = keeps_basic_unit ? *reading.basic_at : reading.at;
  const StepUnit unit = is_given ? at.unit() : series.units.unit();
  const StepUnit former = std::exchange(series.unit, unit);
  const StepUnit former_best = std::exchange(series.best_unit, std::max(unit, series.best_unit));
  if (series.kind) {
    // A study with fixed units has none to agree on.
    series.kind->unit = is_given || series.units.is_guess() ? StepUnit::Unknown : unit;
    series.kind->is_provisional =
        reading.is_provisional || (!is_given && series.units.awaits_better());
  }
  const std::size_t first_sent = points_.size();
  const double former_step = series.last_step;
  const std::optional<double> lowest_step = series.lowest_step;
  const bool changes_unit = !restarts && !is_given && unit != former;
  if (changes_unit) send_again(series, name);
  const double value = reading.value * (reading.scale / series.scale);
  if (!is_given) keep(series, reading, value);
  const double step = send(series, name, {at, value, reading.role}).step;
  if (restarts) series.first_step = step;

  const bool follows_old = std::exchange(series.is_old, reading.is_old);
  std::optional<double>& supersedes_from = points_[first_sent].supersedes_from;
  if (reading.is_old) {
    // It settles which source the metric has, even if the driver knows the point.
    const double known = earlier_last_step(name).value_or(-INFINITY);
    const auto is_known = [&](const Point& point) { return point.step <= known; };
    points_.erase(std::remove_if(points_.begin() + first_sent, points_.end(), is_known),
                  points_.end());
  } else if (restarts || changes_unit) {
    if (context_.continues || lowest_step) supersedes_from = series.lowest_step;
  } else if (reading.erases_from) {
    const bool is_in_its_unit = is_given || unit == StepUnit::Step;
    supersedes_from = is_in_its_unit ? std::min(*reading.erases_from, step) : step;
  } else if (unit > former_best) {
    supersedes_from = step;  // What came before was measured in another unit.
  } else if (step < former_step && !follows_old && reading.role == PointRole::Report) {
    warn("backwards", fmt::format("the step of '{}' went backwards, from {} to {}. If that is not "
                                  "the script's step, name the right one in `metrics.step`",
                                  name, former_step, step));
  }
}

void PointStream::begin(Series& series, const Reading& reading) {
  const SeriesChoice* choice = find_choice(context_.choices, reading.name, reading.source);
  if (choice != nullptr && choice->kind.preference != reading.preference) choice = nullptr;
  // A file's other columns go by the same steps as its declared ones.
  const SeriesChoice* model =
      choice != nullptr || reading.preference || context_.declared.empty()
          ? choice
          : find_choice(context_.choices, context_.declared.front(), reading.source);
  kept_ -= series.kept.size();
  series = {.source = reading.source,
            .scale = choice != nullptr ? choice->kind.scale : reading.scale,
            .units = UnitChooser(model != nullptr ? model->kind.unit : StepUnit::Unknown),
            .lowest_step = series.lowest_step,
            .first_at = reading.at,
            .is_old = reading.is_old};
  series.count = resumed_count(reading.name, series);
  if (reading.preference)
    series.kind = {
        .source = reading.source, .preference = *reading.preference, .scale = series.scale};
}

// A series that starts with what earlier attempts left counts those itself.
double PointStream::resumed_count(const std::string& name, const Series& series) const {
  return context_.resumes && !series.is_old ? std::floor(earlier_last_step(name).value_or(0)) : 0;
}

// A reading is needed again only while a counter of its own could still become the unit.
void PointStream::keep(Series& series, const Reading& reading, double value) {
  const bool is_settled = !series.units.is_guess() && reading.at.unit() <= series.unit;
  if (is_settled && series.unit == StepUnit::Epoch) {
    kept_ -= std::exchange(series.kept, {}).size();
  } else if (!is_settled) {
    if (kept_ >= kMostKept && !series.kept.empty()) {
      series.kept.pop_back();
      --kept_;
    }
    series.kept.push_back({reading.at, value, reading.role});
    ++kept_;
  }
}

void PointStream::send_again(Series& series, const std::string& name) {
  series.count = series.kept.empty() ? 0 : resumed_count(name, series);
  for (const Kept& reading : series.kept) {
    if (series.unit == StepUnit::Report || reading.at.in(series.unit)) send(series, name, reading);
  }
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

std::string_view PointStream::step_word_of(const std::string& name) const {
  const auto found = series_.find(name);
  return found == series_.end() ? "" : found->second.last_at.word_for(found->second.unit);
}

std::optional<std::int64_t> PointStream::least_preference(std::string_view name,
                                                          Source source) const {
  const SeriesChoice* choice = find_choice(context_.choices, name, source);
  return choice != nullptr ? std::optional(choice->kind.preference) : std::nullopt;
}

void PointStream::review_unit(const std::string& name) {
  const auto found = series_.find(name);
  if (!context_.has_fixed_units || found == series_.end()) return;
  const Series& series = found->second;
  const StepUnit better = series.units.unit();
  const auto first = series.first_at.in(better);
  const auto last = series.last_at.in(better);
  // Steps that differ only by where they start compare trials just as well.
  if (series.units.is_guess() || !first || !last ||
      *last - *first == series.last_step - series.first_step)
    return;
  const std::string_view word = series.last_at.word_for(better);
  warn("unit",
       fmt::format(
           "the steps of '{}' stay in the unit that this study was written for, but {} would "
           "compare trials at more equal progress. To use it, set `metrics.step: {}` in a new "
           "study, and give `max_steps` and its kin in that unit",
           name, word.empty() ? "the counter that opens its lines" : fmt::format("`{}`", word),
           word.empty() ? "auto" : word));
}

void PointStream::warn(const std::string& kind, std::string text) {
  if (warned_.insert(kind).second) warnings_.push_back(std::move(text));
}

std::vector<Point> PointStream::take_points() { return std::exchange(points_, {}); }

Strings PointStream::take_warnings() { return std::exchange(warnings_, {}); }

}  // namespace assay
