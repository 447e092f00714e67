#include "common/metrics/proposal.hpp"

#include <algorithm>
#include <ranges>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

bool is_in_token(char c) { return is_word_char(c) || !is_ascii(c); }

// Returns the start of each token. A token is a word, a number, or any other character but a blank.
std::vector<std::size_t> tokens_of(std::string_view text) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_space(text[at])) starts.push_back(at);
    const std::size_t start = at;
    at += length_of_number(text, at);
    while (is_in_token(char_at(text, at))) ++at;
    at += at == start ? 1 : 0;
  }
  return starts;
}

// Returns the texts to try for selecting `value`, in order of preference. The first ties the name
// to what precedes it, so that a stray line in a later trial, such as `best loss`, is not read.
// That text leaves out words that may be a parameter's value.
Strings selecting_texts(const PrintedValue& value) {
  constexpr std::size_t kFewTokens = 4;
  constexpr std::size_t kMostTokens = 24;
  const std::string_view line = value.line->text;
  const Mention& mention = *value.mention;
  std::vector<std::size_t> starts = tokens_of(line.substr(0, mention.position));
  const auto token_at = [&](std::size_t start) {
    const std::string_view rest = line.substr(start);
    return std::string_view(rest.begin(), std::ranges::find_if_not(rest, is_in_token));
  };
  const auto text_from = [&](std::size_t start, std::size_t end, Keeps keeps) {
    return text_matching(line.substr(start, mention.position - start), keeps) +
           text_matching(trim(line.substr(mention.position, end - mention.position)), Keeps::All);
  };
  Strings texts;
  if (value.line->header.empty()) {
    std::size_t start = mention.position;
    auto before = starts.rbegin();
    for (; before != starts.rend(); start = *before++) {
      const std::string_view word = token_at(*before);
      if (split_of_word(word) == Split::Unstated && !is_among(word, "mean average avg")) break;
    }
    const std::string near = text_from(start, mention.name_end, Keeps::None);
    if (before == starts.rend()) {
      texts.push_back("^" + near);
    } else if (token_at(*before).size() <= length_of_number(line, *before)) {
      texts.push_back(text_from(*before, mention.name_end, Keeps::None));
    }
    if (start < mention.position) texts.push_back(near);
  } else if (!starts.empty() && is_letter(line[starts[0]])) {
    texts.push_back("^" + std::string(token_at(starts[0])) + " ");
  }
  texts.emplace_back();
  starts.push_back(mention.position);
  const auto nearest = std::span(starts).last(std::min(starts.size(), kMostTokens));
  for (const std::size_t start : nearest) {
    if (split_of_name(token_at(start)) != Split::Unstated) texts.emplace_back(token_at(start));
  }
  for (const Keeps keeps : {Keeps::None, Keeps::Labels}) {
    for (const std::size_t start :
         nearest.last(std::min(starts.size(), kFewTokens)) | std::views::reverse)
      texts.push_back(text_from(start, mention.name_end, keeps));
  }
  for (const std::size_t start : starts) {
    const std::string_view word = token_at(start);
    if (word.size() > 1 && std::ranges::none_of(word, is_digit) && texts.size() < 3 * kMostTokens)
      texts.emplace_back(word);
  }
  for (const std::size_t start : nearest | std::views::reverse)
    texts.push_back(text_from(start, mention.name_end, Keeps::None));
  texts.push_back("^" + text_from(starts[0], mention.name_end, Keeps::None));
  texts.push_back(text_from(mention.position, mention.begin, Keeps::None));
  const std::string_view rest = line.substr(mention.position);
  for (const std::size_t end : tokens_of(rest.substr(0, mention.end - mention.position + 40))) {
    if (mention.position + end > mention.end)
      texts.push_back(text_matching(trim(rest.substr(0, end))));
  }
  texts.push_back(text_matching(trim(rest)) + "$");
  std::erase_if(texts, [](const std::string& text) { return text != printable(text); });
  return texts;
}

// Counts the values that are in only one of `hits` and `series`.
std::size_t errors_of(const std::vector<Hit>& hits, const PrintedSeries& series) {
  const auto shared = std::ranges::count_if(hits, [&](const Hit& hit) {
    return std::ranges::binary_search(series.values, hit.place, {}, &PrintedValue::place);
  });
  return hits.size() + series.values.size() - 2 * shared;
}

// Returns the first rule that selects exactly the series, or else the rule that comes closest.
ReadingRule rule_for_lines(const Excerpt& excerpt, const PrintedSeries& series, ReadingRule rule) {
  const PrintedValue& model = series.values[series.values.size() / 2];
  if (!model.line->header.empty()) rule.column = excerpt.name();
  rule.step = kCountedStep;
  const Strings texts =
      (rule.text.empty() ? Strings() : Strings{rule.text}) + selecting_texts(model);
  ReadingRule best = rule;
  std::size_t least = SIZE_MAX;
  for (const std::string& below : {std::string(), model.heading.word}) {
    for (const std::string& text : texts) {
      std::tie(rule.text, rule.below) = std::tie(text, below);
      // A rule that takes too much can still be narrowed by `nth`, unlike one that misses a value.
      const auto is_missed = [&](const PrintedValue& value) {
        return !selects(rule, *value.line, *value.mention);
      };
      if (std::ranges::any_of(series.values, is_missed)) continue;
      const std::size_t errors = errors_of(excerpt.apply(rule), series);
      if (errors == 0) return rule;
      if (errors < least / 2) std::tie(best, least) = std::tie(rule, errors);
    }
    // `below` takes one value, so it would give the first batch of a pass.
    if (model.heading.word.empty() || (series.has_passes && model.line->progress)) break;
  }
  return best;
}

// Checks whether the series' lines show the intermediate states of one measurement, or are each
// printed by several processes.
bool shows_states(const PrintedSeries& series) {
  const std::vector<PrintedValue>& values = series.values;
  const auto is_bar = [](const PrintedValue& value) {
    const std::string& text = value.line->text;
    const auto& progress = value.line->progress;
    return progress && (value.line->is_redrawn || progress->done < progress->total) &&
           (contains(text, "%|") || contains(text, "[=") || contains(text, "━"));
  };
  std::size_t copies = 0;
  std::size_t redrawn = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const PrintedValue& before = values[index - 1];
    copies +=
        values[index].tick == before.tick && is_rounding_of(values[index].number(), before.number())
            ? 1
            : 0;
    redrawn +=
        values[index].line->is_redrawn && values[index].line->number == before.line->number + 1 ? 1
                                                                                                : 0;
  }
  return series.has_running_mean || (series.has_passes && is_held_out(series.kind.split)) ||
         std::ranges::any_of(values, is_bar) || 2 * copies >= values.size() ||
         2 * redrawn > values.size();
}

}  // namespace

RuleProposal propose_roughly(const Excerpt& excerpt, const PrintedSeries& series) {
  return propose_step(
      excerpt, series,
      {.takes_last = shows_states(series), .takes_brackets = series.has_running_mean}, true);
}

RuleProposal propose(const Excerpt& excerpt, const PrintedSeries& series, const ReadingRule& stated,
                     bool is_whole) {
  if (stated.is_exact) return propose_step(excerpt, series, stated, is_whole);
  ReadingRule rule = stated.pattern.empty() ? rule_for_lines(excerpt, series, stated) : stated;
  const std::vector<Hit> selected = excerpt.apply(rule);
  std::tie(rule.step, rule.step_follows) = std::tie(stated.step, stated.step_follows);
  rule.takes_brackets = series.has_running_mean;
  rule.takes_last = shows_states(series);
  RuleProposal proposal = propose_step(excerpt, series, rule, is_whole);
  if (errors_of(selected, series) == 0) return proposal;

  // The series' lines look like others, so only their order can tell them apart.
  constexpr std::int64_t kMostTurns = 16;
  const std::int64_t turns =
      std::max(1LL, std::llround(static_cast<double>(selected.size()) / series.values.size()));
  const auto surplus = [&](const ReadingRule& tried) {
    return errors_of(excerpt.apply(tried), series);
  };
  std::size_t least = surplus(proposal.rule);
  rule = proposal.rule;
  for (const std::int64_t of : {std::int64_t{0}, turns}) {
    if (of == 1) break;
    for (rule.of = of, rule.nth = 1; rule.nth <= std::min(turns, kMostTurns) && least > 0;
         ++rule.nth) {
      if (const std::size_t errors = surplus(rule); errors < least)
        std::tie(proposal.rule, least) = std::tie(rule, errors);
    }
  }
  return proposal;
}

}  // namespace assay
