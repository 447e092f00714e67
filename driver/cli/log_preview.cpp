#include "driver/cli/log_preview.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/os/files.hpp"
#include "driver/config/document.hpp"
#include "driver/view/table.hpp"

namespace assay::cli {
namespace {

// Looking for every name is many times slower than looking for the study's. So a log of over the
// first size is surveyed only up to the second.
constexpr std::size_t kMostSurveyedBytes = 4 << 20;
constexpr std::size_t kSurveyedStartBytes = 256 << 10;

std::string explain_absence(const OutputScanner& scanner, const std::string& name) {
  const std::string advice = scanner.advice_on(name);
  Strings seen = scanner.names_seen();
  std::erase(seen, name);
  if (!advice.empty()) return fmt::format("no value of '{}' was found. {}", name, advice);
  return fmt::format(
      "'{}' never appears. Names seen: {}. For another form of line, see `metrics.patterns`", name,
      seen.empty() ? "none" : join(seen, ", "));
}

}  // namespace

void check_log_path(const std::string& path) {
  if (!exists(path) || is_folder(path))
    throw UsageError(fmt::format("--log {}: there is no such file. Check the path", path));
}

LogPreview preview_log(const std::string& path, const MetricsSpec& metrics) {
  check_log_path(path);
  LogPreview preview{path};
  PointStream points({.has_fixed_units = metrics.has_fixed_units, .declared = metrics.names});
  OutputScanner scanner(metrics, points);
  const auto collect = [&] {
    for (const Point& point : points.take_points()) add_point(preview.curves[point.name], point);
  };
  std::string opening;
  config::read_text_blocks(path, [&](std::string_view block) {
    preview.is_surveyed_whole =
        preview.is_surveyed_whole && opening.size() + block.size() <= kMostSurveyedBytes;
    opening += block.substr(0, kMostSurveyedBytes - opening.size());
    scanner.feed(Channel::Stdout, block);
    collect();
  });
  if (!preview.is_surveyed_whole) opening.resize(kSurveyedStartBytes);
  scanner.finish(true);
  collect();
  if (!metrics.objectives.empty()) points.review_unit(metrics.objectives.front());

  preview.series = list_series(scanner);
  for (SeriesListing& listing : preview.series) {
    listing.is_chosen = listing.is_chosen && points.source_of(listing.name) == Source::Text;
    if (!metrics.step.empty() && !listing.step.empty()) listing.step = metrics.step;
  }
  for (SeriesListing& listing : survey_log(opening, metrics.names + Strings{metrics.step})) {
    listing.is_chosen = false;
    if (!metrics.patterns.contains(listing.name)) preview.series.push_back(std::move(listing));
  }
  Strings problems = points.take_warnings();
  for (const SeriesNote& note : scanner.notes()) {
    if (!note.doubt.empty()) problems.push_back(note.doubt);
  }
  for (const std::string& name : metrics.names) {
    if (!preview.curves.contains(name)) problems.push_back(explain_absence(scanner, name));
  }
  for (const std::string& problem : problems)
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
  if (preview.series.empty()) return text;
  std::vector<Strings> rows{{"", "name", "kind", "step", "points", "first line"}};
  for (const SeriesListing& series : preview.series)
    rows.push_back({series.is_chosen ? "*" : "", series.name, series.kind,
                    series.step.empty() ? "-" : series.step, std::to_string(series.points),
                    printable(series.line, 70)});
  text += fmt::format("\n{} holds these series, of which * marks those that are read:\n{}",
                      preview.path, format_table(rows));
  if (!preview.is_surveyed_whole)
    text += fmt::format("Names that the study lacks are listed from the first {} KiB.\n",
                        kSurveyedStartBytes >> 10);
  return text;
}

Map log_json(const LogPreview& preview) {
  Map points;
  for (const auto& [name, curve] : preview.curves) {
    List pairs;
    for (const auto& [step, value] : curve) pairs.emplace_back(List{step, value});
    points.push_back({name, std::move(pairs)});
  }
  List series;
  for (const SeriesListing& listing : preview.series)
    series.emplace_back(
        Map{{"name", listing.name},
            {"line", listing.line},
            {"step", listing.step.empty() ? Value() : Value(listing.step)},
            {"points", listing.points},
            {"chosen", listing.is_chosen},
            {"kind", listing.kind},
            {"lines", listing.selector.empty() ? Value() : Value(listing.selector)}});
  return {{"points", std::move(points)}, {"series", std::move(series)}};
}

}  // namespace assay::cli
