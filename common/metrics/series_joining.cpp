#include "common/metrics/series_joining.hpp"

#include <algorithm>

#include "common/metrics/line_text.hpp"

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

// A setting or a line of source code may precede the curve, and is printed in another way.
bool is_setting_before(const PrintedSeries& part, const PrintedSeries& series) {
  const PrintedValue& first = part.values.front();
  const PrintedValue& model = series.values.front();
  if (part.values.back().index >= model.index) return false;
  const bool is_uncounted = first.line->counters.empty();
  if (is_uncounted && sign_of(first) != sign_of(model)) return true;
  if (part.values.size() > 1 || series.values.size() <= 2) return false;
  const bool names_no_split =
      first.heading.split == Split::Unstated && part.kind.split == Split::Unstated;
  return has_part_among(first.line->text, "namespace args arguments config settings options") ||
         (is_uncounted && names_no_split && !model.line->counters.empty());
}

// A closing remark names an earlier epoch, is worded differently, or has a heading of its own.
bool is_remark_after(const PrintedSeries& part, const PrintedSeries& series) {
  const PrintedValue& first = part.values.front();
  const PrintedValue& model = series.values.front();
  const bool has_own_heading = (first.heading.announces_best && !model.heading.announces_best) ||
                               (is_held_out(first.heading.split) &&
                                !is_held_out(model.heading.split) && series.values.size() > 2);
  const bool looks_different =
      part.label != series.label || sign_of(first) != sign_of(model) || has_own_heading;
  return !part.recurs() && first.index > series.values.back().index &&
         (first.goes_back || (looks_different && first.line->counters.empty()));
}

}  // namespace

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
  if (is_setting_before(part, series)) return false;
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
  if (is_remark_after(part, series)) return false;
  return !mostly_shares(part, series) && !mostly_shares(series, part) &&
         !(part.recurs() && has_same_numbers(part, series));
}

}  // namespace assay
