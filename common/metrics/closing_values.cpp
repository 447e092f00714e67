#include "common/metrics/closing_values.hpp"

#include <algorithm>
#include <ranges>

#include "common/metrics/series_ranking.hpp"

namespace assay {
namespace {

constexpr std::size_t kShortestCurve = 3;
constexpr std::size_t kMostClosing = 5;

// Checks whether the series ends by evaluating a checkpoint again: its last value repeats an
// earlier one, and of its last two values only that one follows a line about loading.
bool ends_on_checkpoint(const Excerpt& excerpt, std::span<const PrintedValue> values) {
  const auto follows_loading = [&](const PrintedValue& value) {
    for (std::size_t at = value.index; at-- > 0;) {
      const Line& line = excerpt.lines()[at];
      if (line.number < value.line->number - kReachOfHeading || !line.values.empty()) break;
      if (has_part_among(line.text, "restore restored restoring load loaded loading reloading"))
        return true;
    }
    return false;
  };
  return values.back().line->counters.empty() && follows_loading(values.back()) &&
         !follows_loading(values.rbegin()[1]) &&
         recalls(values.back(), values.first(values.size() - 1));
}

// Counts the values at the end whose counters no longer move on, as those of the curve did.
std::size_t count_at_last_step(const Excerpt& excerpt, std::span<const PrintedValue> values) {
  const bool goes_by_epochs =
      values[0].epoch < values[1].epoch && values[1].epoch < values[2].epoch;
  const auto moves_on = [&](const PrintedValue& one, const PrintedValue& next) {
    if (goes_by_epochs && one.epoch == next.epoch && next.line->counters.empty()) return false;
    const auto& before = one.line->counters;
    const auto& after = next.line->counters;
    if (one.tick == next.tick || before.empty() || after.empty()) return one.tick != next.tick;
    return after[0].value >= before[0].value &&
           (one.line->progress || !is_at_same_steps(*one.line, *next.line));
  };
  if (values.size() < 6 && !moves_on(values[0], values[1])) return 0;
  const auto last = std::adjacent_find(values.begin() + 1, values.end(), std::not_fn(moves_on));
  if (last == values.end()) return ends_on_checkpoint(excerpt, values) ? 1 : 0;
  const std::span rest(last + 1, values.end());
  return rest.size() <= kMostClosing && std::ranges::adjacent_find(rest, moves_on) == rest.end()
             ? rest.size()
             : 0;
}

// Counts the values below the one line that says that training is over. Many such values may be a
// second phase of training, unless the epochs have stopped with the first.
std::size_t count_after_training(const Excerpt& excerpt, std::span<const PrintedValue> values) {
  auto ends = excerpt.lines() | std::views::filter(&Line::ends_training);
  if (std::ranges::distance(ends) != 1 || ends.front().number < values[0].line->number) return 0;
  const std::span rest(std::ranges::upper_bound(values, ends.front().number, {},
                                                [](const auto& one) { return one.line->number; }),
                       values.end());
  const PrintedValue& last = values[values.size() - rest.size() - 1];
  const bool has_stopped = values[0].epoch < last.epoch
                               ? values.back().epoch == last.epoch
                               : rest.size() <= kMostClosing && last.line->counters.empty();
  return has_stopped ? rest.size() : 0;
}

}  // namespace

std::optional<PrintedSeries> take_closing_values(const Excerpt& excerpt, PrintedSeries& series) {
  std::vector<PrintedValue>& values = series.values;
  if (values.size() <= kShortestCurve || values[0].line->is_redrawn ||
      values.back().heading.announces_best)
    return std::nullopt;
  std::size_t count = count_at_last_step(excerpt, values);
  // An evaluation that has run all along may well run once more, on the finished model.
  if (count == 0 && !is_held_out(series.kind.split)) count = count_after_training(excerpt, values);
  if (count == 0 || values.size() - count < kShortestCurve) return std::nullopt;
  PrintedSeries rest = series;
  rest.values.erase(rest.values.begin(), rest.values.end() - count);
  rest.kind.is_final = true;
  values.resize(values.size() - count);
  return rest;
}

}  // namespace assay
