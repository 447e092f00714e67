#include "common/metrics/log_survey.hpp"

#include <algorithm>

#include "common/base/names.hpp"
#include "common/metrics/series_advice.hpp"

namespace assay {
namespace {

std::string describe_step(const PrintedSeries& series) {
  const StepUnit unit = series.units.unit();
  const std::string_view word = series.last_at.word_for(unit);
  return !word.empty() ? std::string(word) : unit == StepUnit::Report ? "" : name_of(unit);
}

Strings names_in(std::string_view output, const Strings& except) {
  Strings names;
  const auto add = [&](std::string_view name) {
    if (names.size() < kMostSurveyedNames && !name.empty() && name == printable(name) &&
        find_counter_word(name) == nullptr && !is_listed(name, names) && !is_listed(name, except))
      names.emplace_back(name);
  };
  TerminalText terminal([&](const Segment& segment) {
    for (const Mention& mention : find_any_values(segment.text)) add(mention.name);
    for (const Cell& cell : header_cells(segment.text)) add(cell.text);
  });
  terminal.feed(output);
  terminal.finish();
  return names;
}

}  // namespace

std::vector<SeriesListing> list_series(const OutputScanner& scanner) {
  std::vector<SeriesListing> listings;
  for (const auto& [name, chooser] : scanner.choosers()) {
    for (const PrintedSeries& series : chooser.series()) {
      if (series.reports == 0) continue;
      const bool has_rivals = chooser.series().size() > 1;
      listings.push_back(
          {.name = name,
           .kind = describe(series.kind),
           .line = printable(trim(series.line), 400),
           .step = describe_step(series),
           .points = series.reports,
           .is_chosen = &series == chooser.chosen(),
           .split = series.kind.split == Split::Unstated ? split_of_name(name) : series.kind.split,
           .preference = preference_of(series.kind),
           .selector = has_rivals ? selecting_text(chooser, series).value_or("") : ""});
    }
  }
  return listings;
}

std::vector<SeriesListing> survey_log(std::string_view output, const Strings& except) {
  PointStream points;
  OutputScanner scanner({.names = names_in(output, except)}, points);
  scanner.feed(Channel::Stdout, output);
  scanner.finish(true);
  return list_series(scanner);
}

}  // namespace assay
