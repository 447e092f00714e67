#include "common/metrics/series_ranking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

namespace assay {
namespace {

bool repeats_one_of(const PrintedValue& value, std::span<const PrintedValue> others) {
  return std::ranges::any_of(others, [&](const PrintedValue& other) {
    return is_rounding_of(value.number(), other.number());
  });
}

bool is_percentage_of(const PrintedValue& value, const PrintedValue& share) {
  return contains(value.line->text.substr(value.mention->end - 1, 2), "%") &&
         is_rounding_of(value.number() / 100, share.number());
}

// Checks whether `series` only repeats values of `other`, which is the longer or the more precise.
bool echoes(const PrintedSeries& series, const PrintedSeries& other) {
  const auto seniority = [](const PrintedSeries& one) {
    const auto& [line, mention] = std::tie(*one.values[0].line, *one.values[0].mention);
    return std::tuple(one.values.size(), mention.end - mention.begin, !line.counters.empty(),
                      -line.number);
  };
  if (seniority(other) <= seniority(series) || other.kind.is_best_so_far ||
      (other.is_compound && !series.is_compound) ||
      (other.kind.split != series.kind.split && series.kind.split != Split::Unstated &&
       other.kind.split != Split::Unstated) ||
      (other.kind.coverage == Coverage::Batch && series.kind.coverage != Coverage::Batch))
    return false;
  if (has_same_numbers(series, other)) return true;
  return std::ranges::all_of(series.values, [&](const PrintedValue& value) {
    return series.recurs()
               ? repeats_one_of(value, std::ranges::equal_range(other.values, value.tick, {},
                                                                &PrintedValue::tick))
               : recalls(value, other.values) || is_percentage_of(value, other.values.back());
  });
}

// Checks whether `series` shows the value of `other` at its best step so far. Each of its values is
// then either that of `other` or its own previous one.
bool trails(const PrintedSeries& series, const PrintedSeries& other) {
  if (series.values.size() != other.values.size() || series.kind.split != other.kind.split ||
      series.values.front().number() == series.values.back().number())
    return false;
  int holds = 0;
  for (std::size_t index = 0; index < series.values.size(); ++index) {
    const double value = series.values[index].number();
    if (is_rounding_of(value, other.values[index].number())) continue;
    if (index == 0 || value != series.values[index - 1].number()) return false;
    ++holds;
  }
  return holds > 1;
}

// Checks whether `series` only repeats those values of `other` that set a record, as a line about
// saving the model does. The line that sums up a pass may do so by chance.
bool repeats_records(const PrintedSeries& series, const PrintedSeries& other) {
  if (other.has_running_mean || other.kind.is_best_so_far ||
      other.values.size() <= series.values.size() + 1 ||
      (series.kind.split != Split::Unstated && series.kind.split != other.kind.split))
    return false;
  const auto is_within_pass = [&](const PrintedValue& value) {
    const auto next = std::ranges::lower_bound(other.values, value.index, {}, &PrintedValue::index);
    return next != other.values.begin() && next != other.values.end() && next->line->progress &&
           next[-1].line->progress && next[-1].line->progress->done < next->line->progress->done;
  };
  if (other.has_passes && std::ranges::none_of(series.values, is_within_pass)) return false;
  return std::ranges::any_of(std::array{1.0, -1.0}, [&](double sign) {
    auto next = other.values.begin();
    double record = -INFINITY;
    return std::ranges::all_of(series.values, [&](const PrintedValue& value) {
      for (; next != other.values.end() && next->index < value.index; ++next)
        record = std::max(record, sign * next->number());
      return is_rounding_of(sign * record, value.number());
    });
  });
}

// Returns the key by which series are ranked, where greater is better. It adds other evidence to
// the preference for the kind of their lines.
auto merits_of(const PrintedSeries& series) {
  const PrintedValue& first = series.values.front();
  const std::string& remark = first.mention->remark;
  const bool is_constant = series.values.size() > 2 &&
                           std::ranges::all_of(series.values, [&](const PrintedValue& value) {
                             return value.number() == first.number();
                           });
  return std::tuple(!series.is_echo && !(first.mention->is_of_list && remark.empty()),
                    series.preference() - (series.kind.coverage == Coverage::Mean ? 1 : 0),
                    !series.is_known_by_heading, !series.kind.is_final, series.ends_steps,
                    !series.is_compound, remark.empty() || is_held_out(split_of_name(remark)),
                    !has_part_among(first.line->text.substr(0, first.mention->position), "dev"),
                    series.kind.coverage != Coverage::Mean, !is_constant,
                    !series.values.back().line->is_redrawn);
}

// The data that is held out is the smaller part, so its pass has fewer batches.
bool is_shorter_pass(const PrintedSeries& series, const PrintedSeries& other) {
  const auto& own = series.values.back().line->progress;
  const auto& theirs = other.values.back().line->progress;
  return own && theirs && own->total < theirs->total;
}

// Of two passes that look alike, the one over the training data is printed first.
bool is_second_pass(const PrintedSeries& series, const PrintedSeries& first) {
  const PrintedValue& one = first.values.back();
  const PrintedValue& other = series.values.back();
  if (series.kind.split != Split::Unstated || one.line == other.line || !one.line->header.empty())
    return false;
  if (one.line->progress && other.line->progress) return is_shorter_pass(series, first);
  const auto opening = [](const PrintedValue& value) {
    const std::size_t begin =
        value.mention->position - std::min<std::size_t>(value.mention->position, 4);
    return value.line->text.substr(begin, value.mention->begin - begin);
  };
  return series.label == first.label && opening(one) == opening(other);
}

// The folds of a cross-validation are no curve, and their mean is the result.
bool is_mean_of_folds(const PrintedSeries& single, const PrintedSeries& folds) {
  const PrintedValue& last = folds.values.back();
  return single.kind.coverage == Coverage::Mean && single.values[0].index > last.index &&
         has_part_among(last.line->text, "fold");
}

// Checks whether each value is about one batch. A loop that has no epochs and names no split may
// well measure all the data at each iteration, unless what it prints is its loss.
bool is_of_batches(const PrintedSeries& curve) {
  if (curve.kind.coverage != Coverage::Batch) return false;
  const PrintedValue& last = curve.values.back();
  const auto& counters = last.line->counters;
  const bool has_one_loop = !curve.has_passes && last.epoch == 0 && counters.size() == 1 &&
                            !counters[0].is_epoch() && !counters[0].word.starts_with("batch");
  return !has_one_loop || curve.kind.split != Split::Unstated || curve.has_running_mean ||
         has_part_among(last.mention->name, "loss cost");
}

// Checks whether a single value should rank above a curve. It should only if it is about better
// data, or sums up the only pass so far.
bool outweighs(const PrintedSeries& single, const PrintedSeries& curve) {
  const LineKind& kind = single.kind;
  if (is_mean_of_folds(single, curve)) return true;
  if (single.is_echo || single.preference() <= curve.preference()) return false;
  if (is_held_out(curve.kind.split)) return is_of_batches(curve);
  if (!is_held_out(kind.split))
    return is_of_batches(curve) && !kind.is_final &&
           single.values[0].index > curve.values[0].index &&
           std::ranges::any_of(single.values[0].line->counters, &StepMention::is_epoch);
  return is_of_batches(curve) || curve.kind.split == Split::Training ||
         (kind.split == Split::Validation && !single.is_known_by_heading && !kind.is_final);
}

}  // namespace

bool recalls(const PrintedValue& value, std::span<const PrintedValue> curve) {
  std::vector<double> numbers;
  for (const PrintedValue& one : curve) {
    if (!std::isnan(one.number())) numbers.push_back(one.number());
  }
  const std::set distinct(numbers.begin(), numbers.end());
  if (4 * distinct.size() >= 3 * numbers.size()) return repeats_one_of(value, curve);
  // A curve that often repeats itself has most numbers of its range by chance.
  return std::ranges::any_of(std::array{*distinct.begin(), *distinct.rbegin(), numbers.back()},
                             std::bind_front(is_rounding_of, value.number()));
}

bool is_as_likely(const PrintedSeries& other, const PrintedSeries& chosen) {
  if (other.is_echo || other.kind.is_best_so_far) return false;
  // If each training step prints two numbers, the one that is not labelled as training may be the
  // total.
  if (chosen.kind.split == Split::Training && other.kind.split == Split::Unstated &&
      chosen.recurs() && other.values.size() - chosen.values.size() <= 1)
    return true;
  if (chosen.recurs() && chosen.kind.split == Split::Unstated && is_shorter_pass(chosen, other) &&
      other.values[0].index < chosen.values[0].index)
    return false;
  // A few lines that name no split, such as the rows of a report, do not sum up many epochs.
  if (chosen.recurs() && chosen.kind.split == Split::Unstated &&
      other.kind.split == Split::Unstated &&
      other.values.back().epoch - other.values[0].epoch >
          20.0 * static_cast<double>(chosen.values.size()))
    return true;
  if (other.recurs() == chosen.recurs()) {
    // A much shorter series matters only if it runs beside the other, and has the last word.
    const bool outlasts = other.values[0].index < chosen.middle().index &&
                          other.values.back().index > chosen.values.back().index;
    return merits_of(other) == merits_of(chosen) &&
           (2 * other.values.size() > chosen.values.size() || outlasts);
  }
  if (chosen.recurs()) {
    if (other.values[0].index < chosen.values.back().index)
      return !is_held_out(chosen.kind.split) && is_held_out(other.kind.split);
    // A closing line that counts from the start again is a test of the finished model.
    if (other.values[0].goes_back && other.values[0].line->counters[0].value == 0) return false;
    // A mean after the episodes of a test may be the result, and the last episode is none.
    if (chosen.kind.split == Split::Test && other.kind.coverage == Coverage::Mean &&
        other.kind.split == Split::Unstated && chosen.kind.coverage != Coverage::Mean)
      return true;
    if (other.kind.split == chosen.kind.split &&
        (other.kind.is_final || other.label == chosen.label))
      return true;
    return is_held_out(other.kind.split) ? !is_held_out(chosen.kind.split) : other.kind.is_final;
  }
  // One evaluation before all the training says nothing about its result.
  if (chosen.values[0].index < other.values[0].index) return true;
  return !is_mean_of_folds(chosen, other) && !is_of_batches(other) &&
         (other.kind.split != Split::Training || chosen.kind.split == Split::Test);
}

void rank_series(std::vector<PrintedSeries>& all) {
  for (PrintedSeries& series : all) {
    if (std::ranges::any_of(all, [&](const auto& other) { return trails(series, other); }))
      series.kind.is_best_so_far = true;
  }
  for (PrintedSeries& series : all)
    series.is_echo = std::ranges::any_of(all, [&](const auto& other) {
      return echoes(series, other) || repeats_records(series, other);
    });
  std::ranges::stable_sort(all, {},
                           [](const auto& series) { return series.values.front().place(); });
  // Series of about the same length stay in the order in which they are printed.
  std::size_t longest = 0;
  for (const PrintedSeries& series : all) longest = std::max(longest, series.values.size());
  std::ranges::stable_sort(all, std::greater(), [&](const PrintedSeries& series) {
    return std::tuple(series.recurs() && !series.kind.is_best_so_far, merits_of(series),
                      std::lround(std::log2(static_cast<double>(series.values.size()) / longest)));
  });
  const auto rivals =
      std::ranges::count_if(all, [&](const auto& other) { return is_as_likely(other, all[0]); });
  if (rivals == 2 && is_as_likely(all[1], all[0]) && all[0].recurs() == all[1].recurs() &&
      is_second_pass(all[1], all[0]))
    std::swap(all[0], all[1]);
  const auto single = std::ranges::find_if_not(all, &PrintedSeries::recurs);
  if (single != all.end() && single != all.begin() && outweighs(*single, all[0]))
    std::rotate(all.begin(), single, single + 1);
}

}  // namespace assay
