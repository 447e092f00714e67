#include "common/metrics/log_survey.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostSurveyedSeries = 4;  // For each name.

// A logger's prefix, such as glog's `I0603 05:35:29 solver.cpp:332]`, has no metrics.
bool may_name_metric(std::string_view name) {
  static const RE2 of_logger(R"([IWE]\d{4}|.*\.(?:py|cc|cpp))");
  return !name.empty() && !is_digit(name[0]) && name == printable(name) &&
         find_counter_word(name) == nullptr && !RE2::FullMatch(std::string(name), of_logger);
}

// Returns the names in `output` that may be metrics. A script may first print hundreds of settings,
// so names whose value changes come first, and then those that were printed last.
Strings names_in(std::string_view output, const Strings& except) {
  struct Sighting {
    double first_value = 0;
    bool changes = false;
    std::int64_t last_line = 0;
  };
  std::map<std::string, Sighting, std::less<>> seen;
  std::int64_t lines = 0;
  const auto add = [&](std::string_view name, double value) {
    auto known = seen.find(name);
    if (known == seen.end()) known = seen.emplace(name, Sighting{value}).first;
    known->second.changes |= known->second.first_value != value;
    known->second.last_line = lines;
  };
  TerminalText terminal([&](const Segment& segment) {
    ++lines;
    // A prefix has numbers of its own, and may take in the name of the message's first value.
    const std::size_t prefix = length_of_prefix(segment.text);
    for (const Mention& mention : find_any_values(segment.text)) {
      if (mention.end > prefix) add(mention.name, mention.quantity.value);
    }
    for (const Cell& cell : header_cells(segment.text)) add(cell.text, 0);
  });
  terminal.feed(output);
  terminal.finish();
  Strings names;
  for (const auto& [name, sighting] : seen) {
    if (may_name_metric(name) && !is_listed(name, except)) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
    return std::pair(seen[name].changes, seen[name].last_line);
  });
  names.resize(std::min(names.size(), kMostSurveyedNames));
  return names;
}

SeriesListing listing_of(const Excerpt& excerpt, const PrintedSeries& series) {
  const ReadingRule rule = propose_roughly(excerpt, series).rule;
  const PrintedValue& last = series.values.back();
  const auto points =
      std::ranges::count_if(excerpt.apply(rule), [&](const Hit& hit) { return series.has(hit); });
  SeriesListing listing{
      .name = excerpt.name(),
      .kind = describe(series.kind),
      .line = shown_line(*last.line, *last.mention),
      .step = rule.step == kCountedStep ? "" : rule.step,
      .points = std::max<std::int64_t>(1, points),
      .split = series.kind.split,
      .preference = series.preference(),
      .is_of_batches = series.kind.coverage == Coverage::Batch && !series.has_running_mean,
      .first_line = series.values.front().line->number,
      .last_line = last.line->number};
  for (const PrintedValue& value : series.values) listing.values.push_back(value.number());
  return listing;
}

}  // namespace

std::vector<SeriesListing> survey_log(std::string_view output, const Strings& except) {
  const Strings names = names_in(output, except);
  std::vector<Excerpt> excerpts(names.begin(), names.end());
  Surroundings surroundings;
  Scanner scanner({names}, [&](Line& line) {
    for (Excerpt& excerpt : excerpts) excerpt.take(line, surroundings);
    surroundings.take(line);
  });
  scanner.feed(Channel::Stdout, output);
  scanner.finish();
  std::vector<SeriesListing> listings;
  for (const Excerpt& excerpt : excerpts) {
    const std::vector<PrintedSeries> all = find_series(excerpt, {});
    for (const PrintedSeries& series : all | std::views::take(kMostSurveyedSeries))
      listings.emplace_back(listing_of(excerpt, series)).is_chosen = &series == all.data();
  }
  std::ranges::stable_sort(listings, {}, &SeriesListing::name);
  return listings;
}

}  // namespace assay
