#include "common/metrics/printed_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "common/metrics/line_text.hpp"
#include "common/metrics/series_ranking.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostPrintedSeries = 64;

// Returns the nearest heading above the line that names a split or announces a best result, or else
// the nearest title. Lines of other values may lie in between.
Heading heading_above(const Excerpt& excerpt, std::size_t index) {
  const Line& own = excerpt.lines()[index];
  Heading title;
  for (std::size_t at = index; at-- > 0;) {
    const Line& line = excerpt.lines()[at];
    if (line.number < own.number - kReachOfHeading) break;
    const bool has_own_value =
        line.header.empty() && !line.values.empty() && !line.values[0].quantity.is_integer;
    Heading heading = has_own_value ? Heading() : read_heading(line.text);
    // A best result ends with its block.
    for (std::size_t between = at + 1; heading.announces_best && between < index; ++between)
      heading.announces_best =
          line.block == own.block || !has_values(excerpt.lines()[between].text);
    if (heading.split != Split::Unstated || heading.announces_best) return heading;
    if (title.word.empty()) title.word = heading.word;
    const bool has_name = std::ranges::count(line.values, excerpt.name(), &Mention::name) > 0;
    if (!line.counters.empty() || (has_name && !line.values.front().bracketed)) break;
  }
  return title;
}

// Returns a text that is equal for two values if their lines are worded alike.
std::string key_of_form(const Line& line, const Mention& mention, const Wording& wording,
                        const Heading& heading) {
  // A number in a remark is a label, as in `AP@[IoU=0.5]`, unless it may be the step.
  const bool has_labels = line.counters.empty() && !has_part_among(mention.remark, "after");
  // The total of a pass, or of a fraction such as `98/100`, tells two data sets apart.
  const std::string_view number =
      std::string_view(line.text).substr(mention.begin, mention.end - mention.begin);
  const std::string total =
      line.progress ? format_number(line.progress->total)
                    : std::string(number.substr(std::min(number.find('/'), number.size())));
  const bool takes_split = wording.kind.split == Split::Unstated || heading.announces_best;
  return fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {}", preference_of(wording.kind),
      line.progress ? 0 : wording.place_in_line, wording.kind.ordinal,
      wording.label + wording.split_word,
      text_matching(mention.remark, has_labels ? Keeps::All : Keeps::None), line.header.empty(),
      mention.bracketed.has_value(), line.counters.empty() ? "" : line.counters[0].word, total,
      heading.split == Split::Unstated ? heading.word : "",
      takes_split && is_held_out(heading.split) ? static_cast<int>(heading.split) : 0,
      heading.announces_best);
}

// Groups the values by their form.
std::vector<PrintedSeries> group_values(const Excerpt& excerpt, const ReadingRule& stated) {
  std::vector<PrintedSeries> groups;
  std::map<std::string, std::size_t> by_form;
  std::map<std::string_view, double> counters;
  std::optional<BatchCount> progress;
  double epoch = 0;
  std::int64_t tick = 0;
  std::int64_t moves = 0;
  for (std::size_t index = 0; index < excerpt.lines().size(); ++index) {
    const Line& line = excerpt.lines()[index];
    bool goes_back = false;
    for (const StepMention& counter : line.counters) {
      const auto [entry, is_new] = counters.try_emplace(counter.word, counter.value);
      goes_back = goes_back || (&counter == line.counters.data() && counter.value < entry->second);
      if (counter.is_epoch()) epoch = counter.value;
      moves += !is_new && entry->second != counter.value ? 1 : 0;
      tick += std::exchange(entry->second, counter.value) != counter.value || is_new ? 1 : 0;
    }
    std::vector<Wording> wordings = read_wording(line, excerpt.name());
    if (wordings.empty()) continue;
    if (progress && line.progress && progress->total == line.progress->total &&
        progress->done != line.progress->done)
      ++tick, ++moves;
    progress = line.progress;
    const Heading heading = heading_above(excerpt, index);
    auto wording = wordings.begin();
    for (const Mention& mention : line.values) {
      if (mention.name != excerpt.name()) continue;
      Wording& own = *wording++;
      if (!selects(stated, line, mention)) continue;
      // A list may grow by one number in each step, so its last is a series of its own.
      if (char_at(line.text, mention.end - (mention.is_of_list ? 0 : 1)) == ']')
        own.kind.ordinal = -1;
      const std::string key = key_of_form(line, mention, own, heading);
      const bool is_full = groups.size() >= kMostPrintedSeries && !by_form.contains(key);
      const auto [entry, is_new] =
          by_form.try_emplace(is_full ? describe(own.kind) : key, groups.size());
      own.is_compound = own.is_compound || is_full;
      if (is_new) groups.push_back({std::move(own)});
      groups[entry->second].values.push_back(
          {&line, &mention, index, tick, epoch, entry->second, heading, goes_back});
    }
  }
  if (moves > 0) return groups;
  // If no counter moves, a new round begins whenever a group gets its next value.
  std::vector<std::pair<PrintedValue*, const PrintedSeries*>> all;
  for (PrintedSeries& group : groups) {
    for (PrintedValue& value : group.values) all.emplace_back(&value, &group);
  }
  std::ranges::sort(all, {}, [](const auto& entry) { return entry.first->place(); });
  std::set<const PrintedSeries*> in_round;
  std::int64_t rounds = 0;
  for (const auto& [value, group] : all) {
    if (!in_round.insert(group).second) in_round = {group}, ++rounds;
    value->tick += rounds;
  }
  return groups;
}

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

// Checks whether `part` continues `series` in other words. Two groups that have values at the same
// steps measure different things.
bool continues(const PrintedSeries& part, const PrintedSeries& series) {
  const PrintedValue& first = part.values.front();
  const PrintedValue& model = series.values.front();
  if (part.kind != series.kind || first.line->header.empty() != model.line->header.empty() ||
      first.mention->bracketed.has_value() != model.mention->bracketed.has_value())
    return false;
  // A single line may have other surroundings than the rest, above all the first.
  const auto next = std::ranges::lower_bound(series.values, first.index, {}, &PrintedValue::index);
  if (part.values.size() == 1 && next != series.values.end() && series.values.size() > 1 &&
      (has_part_among(part.label, "init initial before starting") ||
       text_matching(first.line->text) == text_matching(next->line->text)))
    return true;
  // A setting or a line of source code may precede the curve, and has another sign before its
  // value.
  if (part.values.back().index < model.index && first.line->counters.empty() &&
      sign_of(first) != sign_of(model))
    return false;
  // LightGBM ends by printing the line of its best iteration again, and that is the model it keeps.
  if (first.heading.announces_best && part.label == series.label && first.line->counters.empty() &&
      first.line->header.empty() && first.line->text.starts_with('['))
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
  // A closing remark, which names an earlier epoch or is worded differently, is a separate series.
  if (!part.recurs() && first.index > series.values.back().index &&
      (first.goes_back || ((part.label != series.label || sign_of(first) != sign_of(model)) &&
                           first.line->counters.empty())))
    return false;
  return !mostly_shares(part, series) && !mostly_shares(series, part) &&
         !(part.recurs() && has_same_numbers(part, series));
}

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

void describe_series(PrintedSeries& series) {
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
  if (series.has_running_mean || (series.has_passes && !first.line->is_redrawn))
    kind.coverage = Coverage::Batch;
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

// Splits off the values after the last step of a curve. Their lines look like the curve's, but may
// be about other data or other weights.
std::optional<PrintedSeries> take_closing_values(const Excerpt& excerpt, PrintedSeries& series) {
  constexpr std::ptrdiff_t kMostClosing = 5;
  std::vector<PrintedValue>& values = series.values;
  if (values.size() < 4 || values[0].line->is_redrawn || values.back().heading.announces_best)
    return std::nullopt;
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
  if (values.size() < 6 && !moves_on(values[0], values[1])) return std::nullopt;
  auto closing = std::adjacent_find(values.begin() + 1, values.end(), std::not_fn(moves_on));
  if (closing != values.end()) {
    ++closing;
  } else if (ends_on_checkpoint(excerpt, values)) {
    closing = values.end() - 1;
  } else {
    return std::nullopt;
  }
  if (closing - values.begin() < 3 || values.end() - closing > kMostClosing ||
      std::adjacent_find(closing, values.end(), moves_on) != values.end())
    return std::nullopt;
  PrintedSeries rest = series;
  rest.values.assign(closing, values.end());
  rest.kind.is_final = true;
  values.erase(closing, values.end());
  return rest;
}

// A line that names no split may sum up the evaluation batches before it, and then gets their
// split.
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

// Checks whether each value of `summary` ends a run of many values of `parts` within one epoch.
// Those are then about single batches, whatever their lines say.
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

}  // namespace

bool has_same_numbers(const PrintedSeries& one, const PrintedSeries& other) {
  return std::ranges::equal(one.values, other.values, is_rounding_of, &PrintedValue::number,
                            &PrintedValue::number);
}

std::vector<PrintedSeries> find_series(const Excerpt& excerpt, const ReadingRule& stated) {
  std::vector<PrintedSeries> groups = group_values(excerpt, stated);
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
    const auto added =
        series->values.insert(series->values.end(), group.values.begin(), group.values.end());
    std::ranges::inplace_merge(series->values, added, {}, &PrintedValue::place);
  }
  std::vector<PrintedSeries> all;
  for (PrintedSeries& series : merged) {
    describe_series(series);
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
