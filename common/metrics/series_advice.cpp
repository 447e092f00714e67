#include "common/metrics/series_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <ranges>
#include <set>

#include "common/metrics/line_text.hpp"
#include "common/metrics/reading_setting.hpp"
#include "common/metrics/series_ranking.hpp"

namespace assay {
namespace {

std::string quoted_line(const PrintedValue& value) {
  return "`" + text_matching(shown_line(*value.line, *value.mention), Keeps::All) + "`";
}

// Checks whether the series has values only in the epochs that set a record. "New best" announces a
// true measurement, but the other epochs' are then missing.
bool has_only_records(const Excerpt& excerpt, const PrintedSeries& series) {
  const auto is_record = [](const PrintedValue& value) {
    return boost::icontains(value.line->text.substr(0, value.mention->position), "new best");
  };
  if (!std::ranges::all_of(series.values, is_record)) return false;
  std::set epochs{series.values[0].epoch};
  for (const Line& line : excerpt.lines() | std::views::drop(series.values[0].index)) {
    for (const StepMention& counter : line.counters) {
      if (counter.is_epoch()) epochs.insert(counter.value);
    }
  }
  return epochs.size() > series.values.size();
}

}  // namespace

const std::vector<PrintedSeries>& SeriesAdviser::series_of(const ReadingRule& setting) const {
  std::vector<bool> key{setting.is_exact, setting.pattern.empty(), setting.copies > 0};
  for (const Line& line : excerpt.lines()) {
    for (const Mention& mention : line.values) key.push_back(selects(setting, line, mention));
  }
  const auto [entry, is_new] = found.try_emplace(std::move(key));
  if (is_new) entry->second = find_series(excerpt, setting);
  return entry->second;
}

std::optional<ReadingRule> SeriesAdviser::rule_of(ReadingRule setting) const {
  if (setting.step.empty())
    std::tie(setting.step, setting.step_follows) = std::tie(stated.step, stated.step_follows);
  const std::vector<PrintedSeries>& series = series_of(setting);
  if (series.empty()) return std::nullopt;
  return propose(excerpt, series[0], setting, is_whole).rule;
}

ReadingRule SeriesAdviser::shortest_setting(ReadingRule rule) const {
  rule.is_exact = true;
  const std::vector<Hit> wanted = excerpt.apply(rule);
  ReadingRule without_step = rule;
  std::tie(without_step.step, without_step.step_follows) = std::pair("", false);
  const ReadingRule text{.text = rule.text.empty() && rule.pattern.empty() ? metric : rule.text,
                         .pattern = rule.pattern};
  for (const ReadingRule& setting : {text, without_step}) {
    const auto tried = rule_of(setting);
    if (tried && excerpt.apply(*tried) == wanted) return setting;
  }
  return rule;
}

ReadingRule SeriesAdviser::rule_for(const PrintedSeries& series) const {
  const ReadingRule kept{
      .pattern = stated.pattern, .step = stated.step, .step_follows = stated.step_follows};
  return propose(excerpt, series, kept, is_whole).rule;
}

std::string SeriesAdviser::setting_for(const PrintedSeries& series) const {
  return setting_text(metric, shortest_setting(rule_for(series)));
}

std::string SeriesAdviser::doubt_about(const std::vector<PrintedSeries>& series,
                                       const ReadingRule& rule) const {
  const PrintedSeries& chosen = series.front();
  if (stated.names_lines()) return "";
  const PrintedValue& last = chosen.values.back();
  // A ranking metric has a number for each cutoff, and the first is the usual objective.
  const bool has_cutoffs =
      last.mention->is_of_list &&
      has_part_among(last.line->header + " " + last.line->text, "ndcg hit hr mrr");
  const auto other = std::find_if(series.begin() + 1, series.end(), [&](const PrintedSeries& one) {
    return is_as_likely(one, chosen) && (is_whole || one.recurs() == chosen.recurs()) &&
           !(has_cutoffs && one.values.back().line == last.line);
  });
  if (other != series.end() && other->values.back().line == last.line)
    return fmt::format(
        "'{}' could mean {} or {} in {}. The first is read. To confirm that, set {}. For the "
        "other, set {}",
        metric, format_number(last.number()), format_number(other->values.back().number()),
        quoted_line(last), setting_for(chosen), setting_for(*other));
  if (other != series.end())
    return fmt::format(
        "'{}' could mean lines like {} or lines like {}. The first are read. To confirm that, set "
        "{}. For the other, set {}",
        metric, quoted_line(last), quoted_line(other->values.back()), setting_for(chosen),
        setting_for(*other));
  if (!is_whole) return "";
  if (const std::vector<Hit> hits = excerpt.apply(rule);
      !hits.empty() && hits.back().place != last.place() && hits.back().value != last.number())
    return fmt::format(
        "'{}' ends on {} by the closest rule that Assay found, but on {} in {}. `assay check "
        "--log` lists the settings that read it",
        metric, format_number(hits.back().value), format_number(last.number()), quoted_line(last));
  if (chosen.kind.is_best_so_far || has_only_records(excerpt, chosen))
    return fmt::format(
        "'{}' was printed only as a best so far, in {}, and that was read. To confirm it, set {}",
        metric, quoted_line(last), setting_for(chosen));
  if (last.mention->is_of_list && !last.line->header.empty() && !has_cutoffs)
    return fmt::format(
        "'{}' has several numbers in {}, and the first is read. To confirm that, set {}. "
        "For another, give a pattern under `metrics.patterns`",
        metric, quoted_line(last), setting_for(chosen));
  const double ratio = last.mention->bracketed.value_or(0) / last.number();
  if (!chosen.has_running_mean && ratio > 0.5 && ratio < 2) {
    ReadingRule second = rule_for(chosen);
    second.takes_brackets = true;
    return fmt::format(
        "'{}' has a second number in brackets, in {}, and the first is read. To confirm that, set "
        "{}. For the second, set {}",
        metric, quoted_line(last), setting_for(chosen),
        setting_text(metric, shortest_setting(second)));
  }
  if (chosen.kind.coverage == Coverage::Batch && is_held_out(chosen.kind.split) &&
      !chosen.has_running_mean)
    return fmt::format(
        "'{}' is read from lines like {}, which may each be about one batch. If the last of a pass "
        "is about all the data, confirm that with {}",
        metric, quoted_line(last), setting_for(chosen));
  return "";
}

std::optional<Doubt> SeriesAdviser::rival_of(const ReadingRule& rule) const {
  const std::vector<Hit> hits = excerpt.apply(rule);
  // A short run may have too few lines to show that they are copies.
  ReadingRule known = stated;
  known.copies = rule.copies;
  const std::vector<PrintedSeries>& series = series_of(known);
  const auto is_read = [&](const PrintedSeries& one) {
    return std::ranges::equal(hits, one.values, {}, &Hit::place, &PrintedValue::place);
  };
  if (series.empty() || is_read(series[0])) return std::nullopt;
  const bool is_known_rival = std::ranges::any_of(series, [&](const PrintedSeries& one) {
    return is_read(one) && one.recurs() == series[0].recurs() && is_as_likely(one, series[0]);
  });
  const auto bits_of = [](const Hit& hit) { return std::bit_cast<std::uint64_t>(hit.value); };
  if (is_known_rival ||
      std::ranges::equal(hits, excerpt.apply(propose(excerpt, series[0], known, is_whole).rule), {},
                         bits_of, bits_of))
    return std::nullopt;
  // The text is the same for each trial that prints such lines, so that they share one doubt.
  const PrintedValue& last = series[0].values.back();
  return Doubt{
      .kind = "rival_series",
      .text =
          fmt::format("printed '{}' in lines like `{}`, which the study does not read as it stands",
                      metric, text_matching(shown_line(*last.line, *last.mention))),
      .fix = fmt::format("To read just those in every trial, set {}", setting_for(series[0]))};
}

std::optional<Doubt> SeriesAdviser::oddity_of(const ReadingRule& rule, UnreadLines unread) const {
  constexpr std::size_t kFewestPoints = 4;
  constexpr double kFarOutside = 5;
  const std::vector<Hit> hits = excerpt.apply(rule);
  if (hits.empty() || stated.names_lines()) return std::nullopt;
  const auto doubt = [&](const char* kind, std::string_view text) {
    ReadingRule confirmed = rule;
    std::tie(confirmed.step, confirmed.is_exact) = std::pair("", !rule.names_lines());
    return Doubt{
        .kind = kind,
        .text = fmt::format(fmt::runtime(text), metric),
        .fix = fmt::format("`assay check --log` shows what is read. If that is right, set {}",
                           setting_text(metric, confirmed))};
  };
  if (unread.count > 2 * std::ssize(hits) &&
      unread.count >= static_cast<std::int64_t>(kFewestPoints))
    return doubt("few_points", "printed '{}' in far more lines than a value could be read from");
  if (unread.includes_last && unread.count < std::ssize(hits))
    return doubt("last_point", "ended on a line with '{}' from which no value could be read");
  if (hits.size() < kFewestPoints) return std::nullopt;
  const auto [low, high] =
      std::ranges::minmax(std::span(hits).first(hits.size() - 1), {}, &Hit::value);
  const double last = hits.back().value * hits.back().scale / hits.front().scale;
  if (low.value == high.value && last == low.value)
    return doubt("constant_curve", "gave '{}' one value at every step, so that may be a setting");
  const double beyond = std::max(low.value - last, last - high.value);
  if (std::isfinite(last) && (low.value != 0 || high.value != 0) &&
      beyond > kFarOutside * (high.value - low.value) &&
      beyond > std::max(std::abs(low.value), std::abs(high.value)) / 2)
    return doubt("last_point",
                 "ended on a '{}' far outside its curve, so that may be another number");
  return std::nullopt;
}

}  // namespace assay
