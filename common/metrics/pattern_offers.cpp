#include "common/metrics/pattern_offers.hpp"

#include <algorithm>
#include <map>

#include "common/base/error.hpp"
#include "common/metrics/line_patterns.hpp"
#include "common/metrics/output_reader.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostPatternsTried = 16;
constexpr std::size_t kLongestOfferedLine = 4096;

// Returns patterns for the lines that have the name, first for the most common form.
Strings patterns_to_try(std::string_view output, const std::string& name) {
  std::map<Strings, std::int64_t> counts;
  TerminalText terminal([&](const Segment& segment) {
    const std::string_view line = segment.text.substr(0, kLongestOfferedLine);
    const auto begin = find_whole_name(line, name);
    if (!begin) return;
    const std::size_t end = *begin + name.size();
    const std::string column = pattern_of_column(line, *begin, end);
    ++counts[column.empty() ? patterns_near(line, *begin, end) : Strings{column}];
  });
  terminal.feed(output);
  terminal.finish();
  std::multimap<std::int64_t, Strings, std::greater<>> by_count;
  for (const auto& [patterns, count] : counts) by_count.emplace(count, patterns);
  Strings all;
  for (const auto& [count, patterns] : by_count) {
    for (const std::string& pattern : patterns) {
      if (all.size() < kMostPatternsTried && !is_listed(pattern, all)) all.push_back(pattern);
    }
  }
  return all;
}

Alternative read_by(const std::string& pattern, std::string_view output, const std::string& name) {
  const ReadingRule setting{.pattern = pattern};
  PointStream points({.metrics = {.names = {name}, .rules = {{name, setting}}}});
  OutputReader reader(points);
  reader.feed(Channel::Stdout, output);
  reader.finish(true);
  const PrintedMetric& metric = reader.metrics()[0];
  const Excerpt& excerpt = metric.adviser().excerpt;
  return {"by a pattern", metric.rule(), setting,
          excerpt.apply(metric.rule(), true, /*quotes_lines=*/true), excerpt.is_thinned()};
}

}  // namespace

std::vector<Alternative> offer_patterns(std::string_view output, const std::string& name) {
  std::vector<Alternative> all;
  for (const std::string& pattern : patterns_to_try(output, name)) {
    Alternative way;
    // A line that is not UTF-8 gives no valid pattern.
    if (failure_of([&] { way = read_by(pattern, output, name); })) continue;
    const auto is_same = [&](const Alternative& other) {
      return std::ranges::equal(way.hits, other.hits, {}, &Hit::value, &Hit::value);
    };
    if (!way.hits.empty() && std::ranges::none_of(all, is_same)) all.push_back(std::move(way));
  }
  return all;
}

}  // namespace assay
