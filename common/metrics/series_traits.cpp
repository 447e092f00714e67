#include "common/metrics/series_traits.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace assay {
namespace {

// Checks whether the numbers in brackets are a running mean. That starts equal to its first value,
// or moves less than the values and lies among them. A spread does neither, and a best so far stays
// on one side of them.
bool shows_running_mean(std::span<const PrintedValue> values) {
  const PrintedValue& first = values.front();
  if (!first.mention->bracketed || first.line->progress)
    return first.mention->bracketed.has_value();
  const auto mean_of = [](const PrintedValue& one) { return one.mention->bracketed.value_or(NAN); };
  std::size_t above = 0;
  std::size_t below = 0;
  std::size_t records = 0;
  double own_moves = 0;
  double mean_moves = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const auto& [before, now] = std::tie(values[index - 1], values[index]);
    above += now.number() > mean_of(now) ? 1 : 0;
    below += now.number() < mean_of(now) ? 1 : 0;
    records += mean_of(now) == now.number() || mean_of(now) == mean_of(before) ? 1 : 0;
    own_moves += std::abs(now.number() - before.number());
    mean_moves += std::abs(mean_of(now) - mean_of(before));
  }
  if (above + below > 0 && std::min(above, below) == 0 && records + 1 == values.size())
    return false;
  return mean_of(first) == first.number() ||
         (values.size() > 5 && 5 * std::min(above, below) >= values.size() &&
          2 * mean_moves < own_moves);
}

}  // namespace

void find_traits(PrintedSeries& series) {
  const std::vector<PrintedValue>& values = series.values;
  // Within a pass, a heading stands only above the first line.
  std::vector<Split> headings;
  for (const BatchCount* before = nullptr; const PrintedValue& value : values) {
    const auto& now = value.line->progress;
    if (before == nullptr || !now || now->done <= before->done)
      headings.push_back(value.heading.split);
    before = now ? &*now : nullptr;
  }
  LineKind& kind = series.kind;
  for (const Split split : {Split::Test, Split::Validation}) {
    if (kind.split == Split::Unstated &&
        2 * std::ranges::count(headings, split) > std::ssize(headings)) {
      std::tie(kind.split, series.is_known_by_heading) = std::pair(split, true);
      kind.coverage = std::max(kind.coverage, Coverage::Whole);
    }
  }
  kind.is_best_so_far =
      kind.is_best_so_far || (!series.recurs() && values[0].heading.announces_best);
  series.ends_steps = series.recurs() && kind.is_final && !values[0].line->counters.empty();
  kind.is_final = kind.is_final && !series.ends_steps;
  const PrintedValue& first = values.front();
  series.has_running_mean = shows_running_mean(values);
  int rises = 0;
  int falls = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const auto& before = values[index - 1].line->progress;
    const auto& now = values[index].line->progress;
    if (before && now && before->done != now->done) ++(before->done < now->done ? rises : falls);
  }
  const auto is_complete = [](const PrintedValue& value) {
    return value.line->progress && value.line->progress->done == value.line->progress->total;
  };
  if (std::ranges::all_of(values, is_complete))
    kind.coverage = std::max(kind.coverage, Coverage::Whole);
  series.fills_one_bar =
      falls == 0 && rises > 1 &&
      (values.back().line->is_redrawn || contains(values.back().line->text, "%|")) &&
      values.back().line->counters.empty() && !series.has_running_mean &&
      !series.is_known_by_heading && !is_held_out(split_of_name(series.split_word));
  series.has_passes = falls > 0 && rises >= falls;
  // A pass that is shorter than the interval between reports shows only its first batch.
  const auto is_first_batch = [](const PrintedValue& value) {
    return value.line->progress && value.line->progress->done == 0 && !value.line->is_redrawn;
  };
  if (series.has_running_mean || std::ranges::all_of(values, is_first_batch) ||
      (series.has_passes && !first.line->is_redrawn))
    kind.coverage = Coverage::Batch;
}

void take_split_of_batches(PrintedSeries& series, const std::vector<PrintedSeries>& all) {
  // The excerpt of a long log is thinned towards its end, so an early value has the most context.
  const PrintedValue& value = series.values[std::min<std::size_t>(1, series.values.size() - 1)];
  if (series.kind.split != Split::Unstated || series.kind.coverage == Coverage::Batch ||
      !value.line->counters.empty())
    return;
  const PrintedSeries* nearest = nullptr;
  std::size_t index = 0;
  for (const PrintedSeries& other : all) {
    const auto after =
        std::ranges::lower_bound(other.values, value.index, {}, &PrintedValue::index);
    if (after != other.values.begin() && after[-1].index >= index)
      std::tie(nearest, index) = std::pair(&other, after[-1].index);
  }
  if (nearest != nullptr && nearest->kind.coverage == Coverage::Batch &&
      is_held_out(nearest->kind.split)) {
    series.kind.split = nearest->kind.split;
    series.is_known_by_heading = true;
  }
}

bool sums_up(const PrintedSeries& summary, const PrintedSeries& parts) {
  if (summary.values.size() < 2 || summary.kind.is_best_so_far ||
      summary.kind.split != parts.kind.split || summary.kind.coverage == Coverage::Batch)
    return false;
  std::ptrdiff_t usual = 0;
  auto begin = parts.values.begin();
  // The excerpt of a long log is thinned towards its end, so only the first runs are whole.
  for (const PrintedValue& value : summary.values | std::views::take(4)) {
    const auto end = std::ranges::lower_bound(parts.values, value.index, {}, &PrintedValue::index);
    if (usual == 0) usual = end - begin;
    if (end - begin < 3 || std::abs(end - begin - usual) > 1 || begin->epoch != end[-1].epoch ||
        !(begin == parts.values.begin() || begin->goes_back || begin->tick == end[-1].tick))
      return false;
    begin = end;
  }
  return true;
}

}  // namespace assay
