#include "common/metrics/alternatives.hpp"

#include <ranges>
#include <set>

namespace assay {
namespace {

constexpr std::size_t kMostAlternativeSeries = 16;
constexpr std::size_t kMostOtherSteps = 5;

// Returns settings that read the lines of `rule` in other ways, each with its description.
std::vector<std::pair<const char*, ReadingRule>> variations_of(ReadingRule rule) {
  rule.is_exact = true;
  ReadingRule first = rule;
  std::tie(first.nth, first.of, first.takes_last) = std::tuple(1, 0, false);
  std::tie(rule.step, rule.step_follows, rule.nth, rule.of) = std::tuple("", false, 0, 0);
  rule.except.clear();
  rule.after.clear();
  rule.until.clear();
  ReadingRule copied = rule;
  copied.copies = 0;
  const auto with = [&](bool takes_last, bool takes_brackets) {
    std::tie(rule.takes_last, rule.takes_brackets) = std::tie(takes_last, takes_brackets);
    return rule;
  };
  return {{"every line", with(false, false)}, {"last at each step", with(true, false)},
          {"in brackets", with(true, true)},  {"every line, in brackets", with(false, true)},
          {"first at each step", first},      {"every copy", copied}};
}

std::vector<double> steps_of(const std::vector<Hit>& hits) {
  std::vector<double> steps;
  steps.reserve(hits.size());
  for (const Hit& hit : hits) steps.push_back(hit.step.value_or(steps.size() + 1));
  return steps;
}

std::vector<Alternative::Steps> other_steps(const SeriesAdviser& adviser,
                                            const PrintedSeries& series, const Alternative& read) {
  std::vector<Alternative::Steps> all;
  std::set seen{steps_of(read.hits)};
  for (const ReadingRule& step : find_steps_of(adviser.excerpt, series, read.rule)) {
    ReadingRule setting = adviser.stated;
    std::tie(setting.step, setting.step_follows) = std::tie(step.step, step.step_follows);
    const auto rule = adviser.rule_of(setting);
    const std::vector<double> steps =
        steps_of(rule ? adviser.excerpt.apply(*rule) : std::vector<Hit>());
    // A number that ends no higher than it began counts nothing.
    if (steps.empty() || steps.back() <= steps.front() || !seen.insert(steps).second) continue;
    all.push_back({step, steps.front(), steps.back()});
    if (all.size() == kMostOtherSteps) break;
  }
  return all;
}

}  // namespace

std::vector<Alternative> find_alternatives(const SeriesAdviser& adviser, const ReadingRule& rule) {
  const Excerpt& excerpt = adviser.excerpt;
  const std::vector<PrintedSeries>& series = adviser.series_of({.pattern = adviser.stated.pattern});
  std::vector<Alternative> all;
  // Returns the series that `tried` mostly reads, or null if it reads nothing new.
  const auto add = [&](const ReadingRule& tried, std::string_view remark) -> const PrintedSeries* {
    std::vector<Hit> hits = excerpt.apply(tried, true, /*quotes_lines=*/true);
    const auto is_same = [&](const Alternative& other) {
      return std::ranges::equal(hits, other.hits, {}, &Hit::place, &Hit::place) &&
             tried.takes_brackets == other.rule.takes_brackets;
    };
    const auto own = std::ranges::find_if(series, [&](const PrintedSeries& one) {
      return !hits.empty() && one.has(hits[hits.size() / 2]);
    });
    if (own == series.end() || std::ranges::any_of(all, is_same)) return nullptr;
    all.push_back({describe(own->kind).append(remark), tried, adviser.shortest_setting(tried),
                   std::move(hits), excerpt.is_thinned()});
    return &*own;
  };
  const PrintedSeries* chosen = add(rule, "");
  for (const PrintedSeries& one : series | std::views::take(kMostAlternativeSeries))
    add(adviser.rule_for(one), "");
  if (chosen == nullptr) return all;
  all[0].is_chosen = true;
  all[0].steps = other_steps(adviser, *chosen, all[0]);
  PrintedSeries usual = *chosen;
  std::erase_if(usual.values,
                [&](const PrintedValue& value) { return value.form != chosen->middle().form; });
  if (usual.values.size() < chosen->values.size())
    add(adviser.rule_for(usual), ", only in its usual words");
  for (const auto& [remark, setting] : variations_of(rule)) {
    if (const auto tried = adviser.rule_of(setting)) add(*tried, std::string(", ") + remark);
  }
  // Series of different data, or a best so far, never make one curve.
  const auto is_apart = [&](const PrintedSeries& one) {
    return one.kind.split != chosen->kind.split || one.kind.is_best_so_far;
  };
  if (std::ranges::any_of(series, is_apart)) return all;
  for (const bool takes_brackets : {false, true}) {
    const auto whole = adviser.rule_of(
        {.pattern = rule.pattern, .takes_brackets = takes_brackets, .is_exact = true});
    if (whole && add(*whole, "") != nullptr)
      all.back().kind = takes_brackets ? "all series together, in brackets" : "all series together";
  }
  return all;
}

}  // namespace assay
