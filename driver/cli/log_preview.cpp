#include "driver/cli/log_preview.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/metrics/kept_log.hpp"
#include "common/metrics/pattern_offers.hpp"
#include "common/metrics/reading_setting.hpp"
#include "common/os/files.hpp"
#include "driver/view/table.hpp"

namespace assay::cli {
namespace {

// Looking for every name is many times slower than looking for the study's metrics. So of a log
// over kMostSurveyedBytes, only the first kSurveyedStartBytes are surveyed.
constexpr std::size_t kMostSurveyedBytes = 4 << 20;
constexpr std::size_t kSurveyedStartBytes = 256 << 10;

std::string explain_absence(const OutputReader& reader, const std::string& name) {
  const std::string advice = reader.advice_on(name);
  Strings seen = reader.names_seen();
  std::erase(seen, name);
  if (!advice.empty()) return fmt::format("no value of '{}' was found. {}", name, advice);
  return fmt::format(
      "'{}' never appears beside a number. Names seen: {}. For another form of line, see "
      "`metrics.patterns`",
      name, seen.empty() ? "none" : join(seen, ", "));
}

std::string step_of(const ReadingRule& rule) { return rule.step == kCountedStep ? "" : rule.step; }

std::string series_text(const ReadSeries& series, bool is_alone) {
  const auto& [name, way, points] = series;
  const std::string step = step_of(way.rule);
  std::string text =
      fmt::format("{} {} ({}): {}{}{}, ending on {}\n    {}\n", way.is_chosen ? "*" : " ", name,
                  way.kind, way.is_partial && !way.is_chosen ? "at least " : "",
                  count_of(points, "point"), step.empty() ? "" : ", by " + step,
                  format_number(way.hits.back().value), way.hits.back().line);
  if (!is_alone || !way.is_chosen)
    text += fmt::format("    To read just these, set {}\n", setting_text(name, way.setting));
  for (const auto& [setting, first, last] : way.steps)
    text += fmt::format("    For steps from {} to {}, set {}\n", format_number(first),
                        format_number(last), setting_text(name, setting));
  return text;
}

}  // namespace

void check_log_path(const std::string& path) {
  if (!exists(path) || is_folder(path))
    throw UsageError(fmt::format("--log {}: there is no such file. Check the path", path));
}

LogPreview preview_log(const std::string& path, const MetricsSpec& metrics,
                       const std::vector<SeriesChoice>& choices) {
  check_log_path(path);
  LogPreview preview{path};
  preview.is_surveyed_whole = file_size(path) <= static_cast<std::int64_t>(kMostSurveyedBytes);
  const std::size_t surveyed = preview.is_surveyed_whole ? kMostSurveyedBytes : kSurveyedStartBytes;
  const std::string opening = file_size(path) > 0 ? read_file(path, surveyed).value_or("") : "";
  Strings problems;
  Strings absences;
  // Each attempt in the log is inspected, and they all get the same offers.
  std::map<std::string, std::vector<Alternative>> offers;
  const auto offers_for = [&](const std::string& name) {
    const auto [entry, is_new] = offers.try_emplace(name);
    if (!is_new) return entry->second;
    entry->second = offer_patterns(opening, name);
    for (Alternative& offer : entry->second) offer.is_partial |= !preview.is_surveyed_whole;
    return entry->second;
  };
  const auto inspect = [&](const OutputReader& reader, PointStream& points) {
    preview.series.clear();
    absences.clear();
    problems = problems + points.take_warnings();
    for (const PrintedMetric& metric : reader.metrics()) {
      const SeriesAdviser adviser = metric.adviser();
      if (!points.has(adviser.metric)) absences.push_back(explain_absence(reader, adviser.metric));
      std::vector<Alternative> ways = find_alternatives(adviser, metric.rule());
      if (ways.empty() && !points.has(adviser.metric)) ways = offers_for(adviser.metric);
      for (Alternative& way : ways) {
        way.is_chosen = way.is_chosen && points.source_of(adviser.metric) == Source::Text;
        preview.series.push_back({adviser.metric, way, std::ssize(way.hits)});
      }
    }
  };
  const KeptReading kept =
      read_log(path, 0, {.metrics = metrics, .choices = choices}, true, inspect);
  std::map<std::string, const Point*> last_points;
  for (const Point& point : kept.points) {
    add_point(preview.curves[point.name], point);
    last_points[point.name] = &point;
  }
  // The series come from an excerpt that may be thinned, so counts and last lines are taken from
  // the points instead.
  for (auto& [name, way, points] : preview.series) {
    if (!way.is_chosen) continue;
    points = std::ssize(preview.curves[name]);
    if (const Point* last = last_points[name])
      way.hits.back() = {.value = last->value, .line = last->line};
    for (Alternative::Steps& steps : way.steps) {
      if (steps.setting.step == kCountedStep) steps.last = static_cast<double>(points);
    }
  }

  preview.others = survey_log(opening, metrics.names + Strings{metrics.step});
  for (const SeriesChoice& proposal : kept.proposals) {
    if (!proposal.doubt.empty()) problems.push_back(proposal.doubt);
  }
  for (const Doubt& doubt : kept.doubts)
    problems.push_back(fmt::format("this run {}. {}", doubt.text, doubt.fix));
  for (const std::string& problem : problems + absences)
    preview.warnings.push_back(fmt::format("{}: {}", path, problem));
  return preview;
}

std::string log_text(const LogPreview& preview) {
  std::string text;
  if (!preview.curves.empty()) {
    std::vector<Strings> rows{{"metric", "step", "value"}};
    for (const auto& [name, curve] : preview.curves) {
      for (const auto& [step, value] : curve)
        rows.push_back({name, format_number(step), format_float(value)});
    }
    text += fmt::format("\n{} gives:\n{}", preview.path, format_table(rows));
  }
  if (!preview.series.empty())
    text +=
        "\nThe study's metrics have these series, each with its last line. * marks those that are "
        "read:\n";
  for (const ReadSeries& series : preview.series)
    text += series_text(series,
                        std::ranges::count(preview.series, series.name, &ReadSeries::name) == 1);
  if (preview.others.empty()) return text;
  std::vector<Strings> rows{{"name", "kind", "step", "points", "last line"}};
  for (const SeriesListing& series : preview.others)
    rows.push_back({series.name, series.kind, series.step.empty() ? "-" : series.step,
                    std::to_string(series.points), printable(series.line, 70)});
  return text + fmt::format("\n{} also has:\n{}",
                            preview.is_surveyed_whole
                                ? preview.path
                                : fmt::format("Its first {} KiB", kSurveyedStartBytes >> 10),
                            format_table(rows));
}

Map log_json(const LogPreview& preview) {
  Map points;
  for (const auto& [name, curve] : preview.curves) {
    List pairs;
    for (const auto& [step, value] : curve) pairs.emplace_back(List{step, value});
    points.push_back({name, std::move(pairs)});
  }
  List series;
  const auto add = [&](const SeriesListing& listing, const Value& setting, const List& steps) {
    series.emplace_back(Map{{"name", listing.name},
                            {"line", listing.line},
                            {"step", listing.step.empty() ? Value() : Value(listing.step)},
                            {"points", listing.points},
                            {"chosen", listing.is_chosen},
                            {"kind", listing.kind},
                            {"lines", setting["lines"][listing.name]},
                            {"setting", setting},
                            {"step_settings", steps}});
  };
  for (const auto& [name, way, count] : preview.series) {
    List steps;
    for (const auto& other : way.steps) steps.emplace_back(setting_of(name, other.setting));
    add({name, way.kind, way.hits.back().line, step_of(way.rule), count, way.is_chosen},
        setting_of(name, way.setting), steps);
  }
  for (SeriesListing listing : preview.others) {
    listing.is_chosen = false;
    add(listing, {}, {});
  }
  // A list in braces would copy every point.
  Map json;
  json.push_back({"points", std::move(points)});
  json.push_back({"series", std::move(series)});
  return json;
}

}  // namespace assay::cli
