#include "common/metrics/printed_series.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/closing_values.hpp"
#include "common/metrics/printed_forms.hpp"
#include "common/metrics/series_joining.hpp"
#include "common/metrics/series_ranking.hpp"
#include "common/metrics/series_traits.hpp"

namespace assay {
namespace {

// Splits a series whose lines look alike but alternate, as a training and a test score may. The
// sign is that each value is closer to the one of the previous round than to its neighbour.
std::vector<PrintedSeries> by_turns(PrintedSeries series) {
  const std::vector<PrintedValue>& values = series.values;
  const auto turns = static_cast<std::size_t>(
      std::ranges::count(values, series.middle().tick, &PrintedValue::tick));
  const bool is_counted =
      turns > 1 || !values.front().line->counters.empty() || !values.front().line->header.empty();
  const std::size_t period = is_counted ? turns : 2;
  if (period < 2 || period > kMostPrintedSeries || values.size() < (is_counted ? 2 : 4) * period ||
      series.has_running_mean || series.has_passes)
    return {std::move(series)};
  double to_neighbour = 0;
  double to_round_before = 0;
  for (std::size_t index = period; index < values.size(); ++index) {
    to_neighbour += std::abs(values[index].number() - values[index - 1].number());
    to_round_before += std::abs(values[index].number() - values[index - period].number());
  }
  // Several tables at one step are about different things, however alike their values are.
  const bool has_tables =
      turns > 1 && !values[0].line->header.empty() && values[0].line->counters.empty();
  if (!(to_round_before < (is_counted ? 0.7 : 0.3) * to_neighbour) &&
      !(has_tables && to_neighbour > 0))
    return {std::move(series)};
  std::vector<PrintedSeries> parts(period, series);
  for (PrintedSeries& part : parts) part.values.clear();
  for (std::size_t index = 0, turn = 0; index < values.size(); ++index, ++turn) {
    if (turns > 1 && index > 0 && values[index].tick != values[index - 1].tick) turn = 0;
    parts[turns > 1 ? std::min(turn, period - 1) : turn % period].values.push_back(values[index]);
  }
  std::erase_if(parts, [](const PrintedSeries& part) { return part.values.empty(); });
  return parts;
}

}  // namespace

bool has_same_numbers(const PrintedSeries& one, const PrintedSeries& other) {
  return std::ranges::equal(one.values, other.values, is_rounding_of, &PrintedValue::number,
                            &PrintedValue::number);
}

std::vector<PrintedSeries> find_series(const Excerpt& excerpt, const ReadingRule& stated) {
  std::vector<PrintedSeries> groups = group_by_form(excerpt, stated);
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& group) { return group.values.size(); });
  for (PrintedSeries& group : groups) {
    if (std::ranges::any_of(groups, [&](const auto& other) { return sums_up(other, group); }))
      group.kind.coverage = Coverage::Batch;
  }
  std::vector<PrintedSeries> merged;
  for (PrintedSeries& group : groups) {
    const auto series = std::ranges::find_if(merged, [&](const PrintedSeries& earlier) {
      return stated.is_exact || !stated.pattern.empty() || continues(group, earlier);
    });
    if (series == merged.end()) {
      merged.push_back(std::move(group));
      continue;
    }
    series->kind.is_best_so_far &= group.kind.is_best_so_far;
    const auto added =
        series->values.insert(series->values.end(), group.values.begin(), group.values.end());
    std::ranges::inplace_merge(series->values, added, {}, &PrintedValue::place);
  }
  std::vector<PrintedSeries> all;
  for (PrintedSeries& series : merged) {
    find_traits(series);
    if (stated.is_exact || !stated.pattern.empty()) return {std::move(series)};
    if (auto closing = take_closing_values(excerpt, series)) all.push_back(std::move(*closing));
    std::ranges::move(by_turns(std::move(series)), std::back_inserter(all));
  }
  const bool has_running_means = std::ranges::any_of(all, &PrintedSeries::has_running_mean);
  for (PrintedSeries& series : all) {
    take_split_of_batches(series, all);
    // The line that sums up a pass may show the mean in brackets, as the lines of its batches do.
    series.has_running_mean = has_running_means && series.values[0].mention->bracketed;
  }
  rank_series(all);
  return all;
}

}  // namespace assay
