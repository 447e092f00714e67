#include "common/metrics/printed_steps.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/printed_values.hpp"

namespace assay {
namespace {

// "time per epoch: 12" and "best epoch: 3" say nothing of where training is.
bool is_qualified(std::string_view before) {
  if (!before.ends_with(' ')) return false;
  before.remove_suffix(1);
  std::size_t start = before.size();
  while (start > 0 && is_letter(before[start - 1])) --start;
  return starts_name(before, start) && is_among(before.substr(start), "per best max every");
}

// A count with no unit, and the total after it. `text` loses both.
std::optional<double> take_count(std::string_view& text) {
  if (!is_digit(char_at(text, 0))) return std::nullopt;
  const auto count = take_number(text);
  if (!count || !std::isfinite(count->value) || is_letter(char_at(text, 0)) ||
      text.starts_with('%'))
    return std::nullopt;
  std::string_view rest = text;
  skip_all(rest, " ");
  if (skip_one(rest, "/")) {
    skip_all(rest, " ");
    if (take_number(rest)) text = rest;
  }
  return count->value;
}

// `(val)` in `Epoch(val) [3]`.
bool skip_split(std::string_view& text) {
  const auto close = text.starts_with('(') ? text.substr(0, 16).find(')') : std::string_view::npos;
  if (close == std::string_view::npos ||
      split_of_word(text.substr(1, close - 1)) == Split::Unstated)
    return false;
  text.remove_prefix(close + 1);
  return true;
}

std::optional<StepMention> step_after(std::string_view line, std::size_t start, std::size_t end) {
  std::string_view rest = line.substr(end);
  const bool names_split = skip_split(rest);
  skip_one(rest, kQuotes);
  skip_all(rest, kBlanks);
  const std::size_t bar = length_of_bar(trim(line)) > 0 ? length_of_bar(rest) : 0;
  bar > 0 ? rest.remove_prefix(bar) : void(skip_one(rest, "=:"));
  skip_all(rest, " \t[(#'\"");
  skip_wrapper(rest);
  const auto count = take_count(rest);
  if (!count || is_qualified(line.substr(0, start))) return std::nullopt;
  return StepMention{.position = start,
                     .end = line.size() - rest.size(),
                     .value = *count,
                     .is_basic = !names_split && bar == 0};
}

std::vector<StepMention> find_own_steps(std::string_view line, std::string_view word) {
  std::vector<StepMention> found;
  const char first = to_lower(word[0]);
  for (std::size_t start = 0; start + word.size() < line.size(); ++start) {
    if (to_lower(line[start]) != first || is_word_char(line[start + word.size()]) ||
        !equal_ignoring_case(line.substr(start, word.size()), word) || !starts_name(line, start))
      continue;
    if (const auto step = step_after(line, start, start + word.size())) found.push_back(*step);
  }
  return found;
}

// The start of `train/epoch`, given that of `epoch`.
std::size_t start_of_prefix(std::string_view line, std::size_t start) {
  if (start < 2 || line[start - 1] != '/' || !is_letter(line[start - 2])) return start;
  for (--start; start > 0 && is_letter(line[start - 1]);) --start;
  return start;
}

}  // namespace

std::vector<StepMention> find_steps(std::string_view line, std::string_view own_word) {
  if (!own_word.empty()) return find_own_steps(line, own_word);
  std::vector<StepMention> found;
  for (std::size_t at = 0; (at = next_possible_counter_word(line, at)) < line.size();) {
    const std::size_t start = start_of_prefix(line, at);
    while (is_word_char(char_at(line, at))) ++at;
    const CounterWord* word = find_counter_word(line.substr(start, at - start));
    auto step =
        word != nullptr && starts_name(line, start) ? step_after(line, start, at) : std::nullopt;
    if (!step) continue;
    step->word = word;
    step->counter = word->counter;
    step->is_basic = step->is_basic && is_among(line.substr(start, at - start), "epoch step");
    found.push_back(*step);
  }
  return found;
}

std::vector<StepMention> find_wordless_steps(std::string_view line) {
  std::string_view rest = line;
  const auto take = [&](Counter counter) -> std::optional<StepMention> {
    skip_all(rest, " ");
    const std::size_t start = line.size() - rest.size();
    const auto count = take_count(rest);
    if (!count || *count != std::floor(*count)) return std::nullopt;
    return StepMention{start, line.size() - rest.size(), *count, counter};
  };
  const auto has_total = [&](const StepMention& step) {
    return contains(line.substr(step.position, step.end - step.position), "/");
  };
  skip_all(rest, kBlanks);
  if (skip_one(rest, "[")) {
    auto first = take(Counter::Step);
    if (!first) return {};
    if (rest.starts_with(", ") || rest.starts_with("][")) {
      rest.remove_prefix(2);
      first->counter = Counter::Epoch;
      const auto second = take(Counter::Step);
      return second && rest.starts_with(']') ? std::vector{*first, *second}
                                             : std::vector<StepMention>();
    }
    // `[3/10]` alone is as likely to count the batches of an epoch.
    return rest.starts_with(']') && !has_total(*first) ? std::vector{*first}
                                                       : std::vector<StepMention>();
  }
  if (const auto step = take(Counter::Step)) {
    const bool is_label = skip_one(rest, ":") && skip_one(rest, kBlanks) && !has_total(*step);
    return is_label ? std::vector{*step} : std::vector<StepMention>();
  }
  for (const std::string_view opening : {"Train: ", "train: "}) {
    const auto start = line.find(opening);
    if (start == std::string_view::npos) continue;
    rest = line.substr(start + opening.size());
    if (const auto epoch = take(Counter::Epoch); epoch && rest.starts_with(" [")) return {*epoch};
  }
  return {};
}

bool shows_empty_bar(std::string_view line) {
  const auto count = line.find(" 0/");
  return count != std::string_view::npos && is_digit(char_at(line, count + 3));
}

}  // namespace assay
