#include "common/metrics/printed_metric.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/line_text.hpp"
#include "common/metrics/reading_setting.hpp"

namespace assay {
namespace {

bool seems_to_have_value(std::string_view line, const std::string& name) {
  const std::size_t at = line.find(name);
  if (at == std::string_view::npos || !starts_name(line, at)) return false;
  std::string_view rest = line.substr(at + name.size());
  if (!skip_one(rest, ":= ")) return false;
  skip_all(rest, ":= -");
  return is_digit(char_at(rest, 0));
}

}  // namespace

PrintedMetric::PrintedMetric(const std::string& name, PointStream& points)
    : name_(name),
      points_(points),
      pinned_(points.pinned(name, Source::Text)),
      stated_(points.stated(name, Source::Text)),
      excerpt_(stated_.column.empty() ? name : stated_.column, given()) {
  if (pinned_ == nullptr) return;
  reader_.emplace(excerpt_.name(), pinned_->rule);
  kind_ = pinned_->kind;
}

void PrintedMetric::take(const Line& line, const Surroundings& surroundings) {
  const bool has_news = excerpt_.take(line, surroundings);
  if (reader_) reader_->take(line);
  if (has_news && pinned_ == nullptr) revise(false);
  if (!reader_) return;
  if (reader_->has_hits()) send(reader_->take_hits());
  if (!line.has_name || !line.header.empty()) return;
  const bool is_unread = line.values.empty() && seems_to_have_value(line.text, name_);
  if ((is_unread || unread_.includes_last) && find_text(line.text, reader_->rule().text)) {
    unread_.count += is_unread ? 1 : 0;
    unread_.includes_last = is_unread;
  }
}

std::vector<PrintedSeries> PrintedMetric::revise(bool is_whole) {
  std::vector<PrintedSeries> series = find_series(excerpt_, stated_);
  // A series of best-so-far values is read only if the whole output has nothing else.
  if (series.empty() || (series[0].kind.is_best_so_far && !is_whole && !stated_.names_lines()))
    return {};
  // Proposing is costly, and a line of a lesser series that the rule leaves out changes nothing.
  const Line& latest = excerpt_.lines().back();
  if (reader_ && !is_whole && !latest.values.empty() && !reader_->has_hits() &&
      series[0].values.back().line != &latest && series[0].preference() == kind_.preference &&
      std::ranges::none_of(latest.values, [&](const Mention& mention) {
        return selects(reader_->rule(), latest, mention);
      }))
    return series;
  const auto [rule, unit, may_change_unit] = propose(excerpt_, series[0], stated_, is_whole);
  const bool is_of_training = series[0].kind.split == Split::Training &&
                              split_of_name(name_) == Split::Unstated && !stated_.names_lines();
  const bool is_inexact = kind_.rule == kMixedRules;
  kind_ = {.preference = series[0].preference(),
           .unit = unit,
           .may_change_series = is_of_training,
           .may_change_unit = may_change_unit,
           .rule = is_inexact ? kMixedRules : id_of(rule)};
  if (reader_ && reader_->rule() == rule) return series;
  RuleReader fresh = excerpt_.replay(rule, true);
  std::vector<Hit> hits = fresh.take_hits();
  if (reader_ && hits == excerpt_.replay(reader_->rule(), false).take_hits()) {
    hits = reader_->take_hits();
  } else {
    starts_series_ = true;
    unread_ = {};
    // The driver reads the log again if the excerpt may have lacked something that the rule needs.
    if (excerpt_.is_thinned() || (hits.size() > 1 && contains(rule.step, "#")))
      kind_.rule = kMixedRules;
  }
  reader_ = std::move(fresh);
  send(std::move(hits));
  return series;
}

void PrintedMetric::send(std::vector<Hit> hits) {
  for (Hit& hit : hits) {
    // A best-so-far value starts at an infinity, which is no sign that the run has diverged.
    if (kind_.preference == 0 && std::isinf(hit.value)) continue;
    points_.add({.name = name_,
                 .value = hit.value,
                 .at = {.step = hit.step},
                 .has_named_step = true,
                 .scale = hit.scale,
                 .kind = kind_,
                 .starts_series = std::exchange(starts_series_, false),
                 .line = std::move(hit.line)});
  }
}

void PrintedMetric::finish(bool succeeded) {
  has_succeeded_ = succeeded;
  const std::vector<PrintedSeries> series =
      pinned_ == nullptr ? revise(succeeded) : std::vector<PrintedSeries>();
  if (!reader_) return;
  reader_->finish(succeeded);
  send(reader_->take_hits());
  const auto sent = points_.choice_of(name_);
  if (series.empty() || !sent) return;
  const PrintedSeries& chosen = series[0];
  const bool may_be_lesser = kind_.may_change_series || chosen.kind.coverage == Coverage::Batch;
  const bool may_be_stray = !chosen.recurs() && std::ranges::any_of(series, &PrintedSeries::recurs);
  proposal_ = {.name = name_,
               .kind = kind_,
               .doubt = adviser().doubt_about(series, reader_->rule()),
               .rule = reader_->rule(),
               .is_clear = stated_.names_lines() || !(may_be_lesser || may_be_stray),
               .is_held_out = is_held_out(chosen.kind.split)};
  proposal_->kind.rule = id_of(reader_->rule());
  if (sent->kind.source == Source::Text) proposal_->kind.scale = sent->kind.scale;
}

std::optional<Doubt> PrintedMetric::doubt() const {
  if (!reader_ || !has_succeeded_) return std::nullopt;
  const auto rival = pinned_ != nullptr ? adviser().rival_of(pinned_->rule) : std::nullopt;
  return rival ? rival : adviser().oddity_of(reader_->rule(), unread_);
}

}  // namespace assay
