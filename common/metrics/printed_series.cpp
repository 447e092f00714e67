#include "common/metrics/printed_series.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/closing_values.hpp"
#include "common/metrics/line_text.hpp"
#include "common/metrics/printed_forms.hpp"
#include "common/metrics/series_ranking.hpp"
#include "common/metrics/series_traits.hpp"

namespace assay {
namespace {

std::string_view sign_of(const PrintedValue& value) {
  const Mention& mention = *value.mention;
  return trim(std::string_view(value.line->text)
                  .substr(mention.name_end, mention.begin - mention.name_end));
}

// Checks whether most values of `one` are at a step at which `other` has a value too.
bool mostly_shares(const PrintedSeries& one, const PrintedSeries& other) {
  const auto is_shared = [&](const PrintedValue& value) {
    const auto is_beside = [&](const PrintedValue& near) {
      return near.tick == value.tick ||
             (!value.line->counters.empty() && is_at_same_steps(*near.line, *value.line));
    };
    const auto after =
        std::ranges::lower_bound(other.values, value.place(), {}, &PrintedValue::place);
    return (after != other.values.end() && is_beside(*after)) ||
           (after != other.values.begin() && is_beside(after[-1]));
  };
  return 2 * std::ranges::count_if(one.values, is_shared) > std::ssize(one.values);
}

// Checks whether the value's line is one of the series' lines behind other output, which lacked its
// newline or came from another process at the same time.
bool is_joined_on(const PrintedValue& value, const PrintedValue& usual) {
  const auto opening_of = [](const PrintedValue& one) {
    return text_matching(message_of(one.line->text.substr(0, one.mention->name_end)));
  };
  const std::string opening = opening_of(usual);
  const std::string own = opening_of(value);
  if (usual.line->counters.empty() || value.goes_back || !own.ends_with(opening)) return false;
  const std::string before = own.substr(0, own.size() - opening.size());
  return contains(before, "#") && contains(before, " ") && !before.ends_with(' ');
}

// Checks whether each line of `best` takes the place of one of `series`, at a step that sets a
// record. Its value is then the only measurement of that step.
bool marks_records_of(const PrintedSeries& best, const PrintedSeries& series) {
  LineKind kind = best.kind;
  const auto has_own_step = [&](const PrintedValue& value) {
    const auto& counters = value.line->counters;
    return !counters.empty() && !value.goes_back && value.mention->remark.empty() &&
           std::ranges::equal(counters, series.middle().line->counters, {}, &StepMention::word,
                              &StepMention::word) &&
           !std::ranges::binary_search(series.values, value.tick, {}, &PrintedValue::tick);
  };
  return std::exchange(kind.is_best_so_far, false) && kind == series.kind &&
         std::ranges::all_of(best.values, has_own_step);
}

// Checks whether `part` continues `series` in other words. Two groups that have values at the same
// steps measure different things.
bool continues(const PrintedSeries& part, const PrintedSeries& series) {
  const PrintedValue& first = part.values.front();
  const PrintedValue& model = series.values.front();
  if (marks_records_of(part, series) || marks_records_of(series, part)) return true;
  if (4 * part.values.size() < series.values.size() &&
      std::ranges::all_of(part.values, [&](const PrintedValue& value) {
        return is_joined_on(value, series.middle());
      }))
    return true;
  if (part.kind != series.kind || first.line->header.empty() != model.line->header.empty() ||
      first.mention->bracketed.has_value() != model.mention->bracketed.has_value())
    return false;
  // A single line may have other surroundings than the rest, above all the first.
  const auto next = std::ranges::lower_bound(series.values, first.index, {}, &PrintedValue::index);
  if (part.values.size() == 1 && next != series.values.end() && series.values.size() > 1 &&
      (has_part_among(part.label, "init initial before starting") ||
       text_matching(first.line->text) == text_matching(next->line->text)))
    return true;
  // A setting or a line of source code may precede the curve, and is printed in another way.
  const bool is_lone = part.values.size() == 1 && series.values.size() > 2;
  if (part.values.back().index < model.index &&
      ((first.line->counters.empty() && sign_of(first) != sign_of(model)) ||
       (is_lone &&
        has_part_among(first.line->text, "namespace args arguments config settings options")) ||
       (is_lone && first.line->counters.empty() && first.heading.split == Split::Unstated &&
        part.kind.split == Split::Unstated && !model.line->counters.empty())))
    return false;
  // LightGBM ends by printing the line of its best iteration again, and that is the model it keeps.
  if (first.heading.announces_best && part.label == series.label && first.line->counters.empty() &&
      first.line->header.empty() && find_text(message_of(first.line->text), "^[#]"))
    return true;
  if (part.kind.split == Split::Unstated && is_held_out(first.heading.split) &&
      is_held_out(model.heading.split) && first.heading.split != model.heading.split)
    return false;
  // Passes of different lengths are over different data sets, unless each is a fold with epochs of
  // its own.
  const auto& own = first.line->progress;
  const auto& usual = (next == series.values.begin() ? model : next[-1]).line->progress;
  if (own && usual && own->total != usual->total && part.values.back().index > model.index &&
      (next != series.values.end() ||
       (part.values.back().epoch == first.epoch && next[-1].epoch == first.epoch &&
        first.epoch != model.epoch)))
    return false;
  // A closing remark is a separate series. It names an earlier epoch, is worded differently, or has
  // a heading of its own.
  const bool looks_different = part.label != series.label || sign_of(first) != sign_of(model) ||
                               (first.heading.announces_best && !model.heading.announces_best) ||
                               (is_held_out(first.heading.split) &&
                                !is_held_out(model.heading.split) && series.values.size() > 2);
  if (!part.recurs() && first.index > series.values.back().index &&
      (first.goes_back || (looks_different && first.line->counters.empty())))
    return false;
  return !mostly_shares(part, series) && !mostly_shares(series, part) &&
         !(part.recurs() && has_same_numbers(part, series));
}

// Splits a series whose lines look alike but alternate, as a training and a test score may. The
// sign is that each value is closer to the one of the previous round than to its neighbour.
std::vector<PrintedSeries> by_turns(PrintedSeries series) {
  const std::vector<PrintedValue>& values = series.values;
  const auto turns = static_cast<std::size_t>(
      std::ranges::count(values, values[values.size() / 2].tick, &PrintedValue::tick));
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
