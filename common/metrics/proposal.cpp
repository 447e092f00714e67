#include "common/metrics/proposal.hpp"

#include <algorithm>
#include <ranges>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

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
  if (mention.is_of_list) texts.emplace_back("#]");
  texts.push_back(text_matching(trim(rest)) + "$");
  std::erase_if(texts, [](const std::string& text) { return text != printable(text); });
  return texts;
}

// Returns a rule text for the first few tokens of `text`, or empty text if it cannot be shown.
std::string opening_of(std::string_view text) {
  constexpr std::size_t kOpeningTokens = 5;
  const std::vector<std::size_t> starts = tokens_of(text);
  const std::string opening = text_matching(
      trim(text.substr(0, starts.size() > kOpeningTokens ? starts[kOpeningTokens] : text.size())));
  return opening == printable(opening) ? opening : "";
}

// Counts the values that are in only one of `hits` and `series`.
std::size_t errors_of(const std::vector<Hit>& hits, const PrintedSeries& series) {
  const auto shared = std::ranges::count_if(hits, [&](const Hit& hit) { return series.has(hit); });
  return hits.size() + series.values.size() - 2 * shared;
}

// Checks whether the rule's text and column select a value that is not of the series.
bool selects_more(const Excerpt& excerpt, const PrintedSeries& series, const ReadingRule& rule) {
  LineCopies copies(excerpt.name());
  return std::ranges::any_of(excerpt.lines(), [&](const Line& line) {
    if (copies.is_copy(line, rule.copies)) return false;
    return std::ranges::any_of(line.values, [&](const Mention& mention) {
      return mention.name == excerpt.name() && !series.has({.place = {line.number, mention.end}}) &&
             selects(rule, line, mention);
    });
  });
}

// Returns the first rule that selects exactly the series, or else the rule that comes closest.
ReadingRule rule_for_lines(const Excerpt& excerpt, const PrintedSeries& series, ReadingRule rule) {
  const PrintedValue& model = series.middle();
  if (!model.line->header.empty()) rule.column = excerpt.name();
  rule.step = kCountedStep;
  ReadingRule best = rule;
  // A rule that takes too much can still be narrowed, unlike one that misses a value.
  Strings too_wide;
  for (const std::string& text :
       (rule.text.empty() ? Strings() : Strings{rule.text}) + selecting_texts(model)) {
    rule.text = text;
    const auto is_selected = [&](const PrintedValue& value) {
      return selects(rule, *value.line, *value.mention);
    };
    if (is_listed(text, too_wide) || !std::ranges::all_of(series.values, is_selected)) continue;
    if (!selects_more(excerpt, series, rule)) return rule;
    too_wide.push_back(text);
  }
  std::size_t least = SIZE_MAX;
  Strings headings{""};
  // `below` takes one value, so it would give the first batch of a pass.
  if (!model.heading.word.empty() && !(series.has_passes && model.line->progress)) {
    for (const std::string& text : {model.heading.word, opening_of(model.heading.onward)}) {
      if (!is_listed(text, headings)) headings.push_back(text);
    }
  }
  for (const std::string& below : headings) {
    for (const std::string& text : too_wide) {
      std::tie(rule.text, rule.below) = std::tie(text, below);
      const std::size_t errors = errors_of(excerpt.apply(rule), series);
      if (errors == 0) return rule;
      if (errors < least / 2) std::tie(best, least) = std::tie(rule, errors);
    }
  }
  return best;
}

// Returns the ways to narrow `rule`, which also takes the `selected` hits that are not of the
// series. Those are told apart by the end of training, by their order, or else by the text in or
// above one of them.
std::vector<ReadingRule> narrowings_of(const ReadingRule& rule, const Excerpt& excerpt,
                                       const PrintedSeries& series,
                                       const std::vector<Hit>& selected) {
  constexpr std::int64_t kMostTurns = 16;
  const std::int64_t turns =
      std::max(1LL, std::llround(static_cast<double>(selected.size()) / series.values.size()));
  std::vector<ReadingRule> rules;
  for (const Line& line : excerpt.lines()) {
    if (!line.ends_training) continue;
    const std::string words = text_matching(words_that_end_training(line.text));
    if (words != printable(words)) continue;
    ReadingRule& part = rules.emplace_back(rule);
    (line.number < series.values[0].line->number ? part.after : part.until) = words;
    break;
  }
  for (const std::int64_t of : {std::int64_t{0}, turns}) {
    for (std::int64_t nth = 1; of != 1 && nth <= std::min(turns, kMostTurns); ++nth) {
      rules.emplace_back(rule).nth = nth;
      rules.back().of = of;
    }
  }
  const auto stray =
      std::ranges::find_if_not(selected, [&](const Hit& hit) { return series.has(hit); });
  if (stray == selected.end()) return rules;
  const auto [number, end] = stray->place;
  for (const Line& line : excerpt.lines() | std::views::reverse) {
    if (line.number > number || line.number < number - kReachOfHeading) continue;
    const std::string text =
        opening_of(line.text.substr(line.number == number ? end : length_of_prefix(line.text)));
    if (!text.empty()) rules.emplace_back(rule).except = text;
    // `Validation evaluation` and `Test evaluation` have only a word in common.
    for (const std::string_view word : split(message_of(line.text), ' ')) {
      if (split_of_word(word) != Split::Unstated) rules.emplace_back(rule).except = word;
    }
  }
  return rules;
}

// Checks whether the series' lines show the intermediate states of one measurement, or are
// printed more than once.
bool shows_states(const PrintedSeries& series, bool is_whole) {
  const std::vector<PrintedValue>& values = series.values;
  if (is_whole && series.fills_one_bar) return false;
  const auto is_bar = [](const PrintedValue& value) {
    const std::string& text = value.line->text;
    const auto& progress = value.line->progress;
    return progress && (value.line->is_redrawn || progress->done < progress->total) &&
           (is_meter(std::string_view(text).substr(std::min(text.find('%'), text.size()))) ||
            contains(text, "%|") || contains(text, "[=") || contains(text, "━"));
  };
  std::size_t shared = 0;
  std::size_t copies = 0;
  std::size_t redrawn = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const auto& [before, now] = std::tie(values[index - 1], values[index]);
    shared += now.tick == before.tick ? 1 : 0;
    copies += now.tick == before.tick && is_rounding_of(now.number(), before.number()) ? 1 : 0;
    redrawn += now.line->is_redrawn && now.line->number == before.line->number + 1 ? 1 : 0;
  }
  return series.has_running_mean || (series.has_passes && is_held_out(series.kind.split)) ||
         std::ranges::any_of(values, is_bar) || 2 * copies >= values.size() ||
         (copies > 1 && copies == shared && !series.has_passes) || 2 * redrawn > values.size();
}

}  // namespace

RuleProposal propose_roughly(const Excerpt& excerpt, const PrintedSeries& series) {
  return propose_step(excerpt, series,
                      {.takes_last = shows_states(series, true),
                       .takes_brackets = series.has_running_mean,
                       .copies = series.middle().copies},
                      true);
}

RuleProposal propose(const Excerpt& excerpt, const PrintedSeries& series, const ReadingRule& stated,
                     bool is_whole) {
  if (stated.is_exact) return propose_step(excerpt, series, stated, is_whole);
  ReadingRule rule = stated;
  rule.copies = series.middle().copies;
  if (rule.pattern.empty()) rule = rule_for_lines(excerpt, series, rule);
  const std::vector<Hit> selected = excerpt.apply(rule);
  std::tie(rule.step, rule.step_follows) = std::tie(stated.step, stated.step_follows);
  rule.takes_brackets = series.has_running_mean;
  rule.takes_last = shows_states(series, is_whole);
  RuleProposal proposal = propose_step(excerpt, series, rule, is_whole);
  if (errors_of(selected, series) == 0) return proposal;
  std::size_t least = errors_of(excerpt.apply(proposal.rule), series);
  for (const ReadingRule& narrower : narrowings_of(proposal.rule, excerpt, series, selected)) {
    if (least == 0) break;
    const std::vector<Hit> hits = excerpt.apply(narrower);
    const std::size_t errors = hits.empty() ? SIZE_MAX : errors_of(hits, series);
    // A text that explains only some of the strays is there by chance.
    if (errors < (narrower.except.empty() ? least : 1))
      std::tie(proposal.rule, least) = std::tie(narrower, errors);
  }
  return proposal;
}

}  // namespace assay
