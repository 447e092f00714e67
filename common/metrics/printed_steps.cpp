#include "common/metrics/printed_steps.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/printed_values.hpp"

namespace assay {
namespace {

// `Train` counts epochs only in the form `Train: 3 [`.
constexpr KnownWord kTrainingEpoch{"Train", Sense::Epoch};

// Unlike "end of epoch 3", "time per epoch: 12", "best epoch: 3" and "best result at epoch 3" do
// not say where training is.
bool is_qualified(std::string_view before) {
  constexpr std::size_t kLongestClause = 200;
  const auto take_last_word = [&] {
    std::size_t start = before.ends_with(' ') ? before.size() - 1 : 0;
    if (start == 0) return std::string_view();
    const std::size_t end = start;
    while (start > 0 && is_letter(before[start - 1])) --start;
    const std::string_view word =
        before.substr(start, starts_name(before, start) ? end - start : 0);
    before = before.substr(0, start);
    return word;
  };
  const std::string_view word = take_last_word();
  if (word == "at" || word == "from") {
    before.remove_prefix(before.size() - std::min(before.size(), kLongestClause));
    return has_part_among(before, "best") && !has_part_among(before, "new");
  }
  return is_among(word, "per best max every num of over this") &&
         !(is_among(word, "of num") && is_among(take_last_word(), "end start total"));
}

// Removes a leading count without a unit from `text`, with any total after it, and returns the
// count.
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

// Skips a split in brackets, such as the `(val)` of `Epoch(val) [3]`.
void skip_split(std::string_view& text) {
  const auto close = text.starts_with('(') ? text.substr(0, 16).find(')') : std::string_view::npos;
  if (close != std::string_view::npos &&
      split_of_word(text.substr(1, close - 1)) != Split::Unstated)
    text.remove_prefix(close + 1);
}

std::optional<StepMention> step_after(std::string_view line, std::size_t start, std::size_t end) {
  std::string_view rest = line.substr(end);
  skip_split(rest);
  for (const std::string_view filler : {" number", " num", " no.", " no"}) {
    if (to_lower(char_at(rest, 1)) != 'n') break;
    if (equal_ignoring_case(rest.substr(0, filler.size()), filler))
      rest.remove_prefix(filler.size());
  }
  if (skip_one(rest, kQuotes) || (start > 0 && line[start - 1] == ':')) skip_one(rest, ",");
  skip_all(rest, kBlanks);
  const std::size_t bar = length_of_bar(rest) > 0 && is_drawn_row(line) ? length_of_bar(rest) : 0;
  rest.remove_prefix(bar);
  if (bar == 0 && skip_one(rest, "=:") && !rest.starts_with(',')) skip_end_of_label(rest);
  skip_all(rest, " \t[({#'\"`");
  skip_wrapper(rest);
  const std::size_t begin = line.size() - rest.size();
  const auto count = take_count(rest);
  if (!count || is_qualified(line.substr(0, start))) return std::nullopt;
  return StepMention{
      .position = start, .end = line.size() - rest.size(), .value = *count, .begin = begin};
}

void add_own_steps(std::string_view line, std::string_view word, std::vector<StepMention>& found) {
  const char first = to_lower(word[0]);
  for (std::size_t start = 0; start + word.size() < line.size(); ++start) {
    if (to_lower(line[start]) != first ||
        !equal_ignoring_case(line.substr(start, word.size()), word) || !starts_name(line, start))
      continue;
    if (auto step = step_after(line, start, start + word.size()))
      found.emplace_back(*step).word = word;
  }
}

// Returns the start of `train/epoch`, given the start of `epoch`.
std::size_t start_of_prefix(std::string_view line, std::size_t start) {
  if (start < 2 || line[start - 1] != '/' || !is_letter(line[start - 2])) return start;
  for (--start; start > 0 && is_letter(line[start - 1]);) --start;
  return start;
}

}  // namespace

std::vector<StepMention> find_steps(std::string_view line, const Strings& own_words) {
  std::vector<StepMention> found;
  for (std::size_t at = 0; (at = next_possible_counter_word(line, at)) < line.size();) {
    const std::size_t start = start_of_prefix(line, at);
    for (++at; is_letter(char_at(line, at)) || char_at(line, at) == '_';) ++at;
    const std::string_view word = line.substr(start, at - start);
    const KnownWord* known =
        word == kTrainingEpoch.word ? &kTrainingEpoch : find_counter_word(word);
    auto step =
        known != nullptr && starts_name(line, start) ? step_after(line, start, at) : std::nullopt;
    if (!step || (known == &kTrainingEpoch && !line.substr(step->end).starts_with(" ["))) continue;
    // PyTorch's schedulers count their own calls, and print that only when they change the rate.
    if (line.substr(step->end).starts_with(": reducing learning rate")) continue;
    step->word = known->word;
    step->known = known;
    // In `reward of 10 episodes: 21.5`, the number is a result.
    if (word.ends_with('s') && !step->is_epoch() && step->value != std::floor(step->value))
      continue;
    found.reserve(4);
    found.push_back(*step);
  }
  for (const std::string& word : own_words) add_own_steps(line, word, found);
  if (!own_words.empty()) std::ranges::stable_sort(found, {}, &StepMention::position);
  return found;
}

std::optional<BatchCount> take_batch_count(std::string_view& text) {
  std::string_view rest = text;
  const auto done = is_digit(char_at(rest, 0)) ? take_number(rest) : std::nullopt;
  skip_all(rest, " ");
  if (!done || !done->is_integer || !skip_one(rest, "/")) return std::nullopt;
  skip_all(rest, " ");
  const auto total = take_number(rest);
  // A date such as `03/04 09:11` has a time after it, or a third part.
  const bool is_date =
      rest.starts_with('/') ||
      (char_at(rest, 0) == ' ' && char_at(rest, 3) == ':' && is_digit(char_at(rest, 4)));
  if (!total || !total->is_integer || is_date || done->value > total->value) return std::nullopt;
  text = rest;
  return BatchCount{done->value, total->value};
}

std::optional<BatchCount> last_batch_count(std::string_view text) {
  for (auto slash = text.rfind('/'); slash != std::string_view::npos && slash > 0;
       slash = text.rfind('/', slash - 1)) {
    const std::size_t last = text.find_last_not_of(' ', slash - 1);
    std::size_t begin = last + 1;
    while (begin > 0 && is_digit(text[begin - 1])) --begin;
    std::string_view rest = text.substr(begin);
    if (begin > 0 && is_one_of(text[begin - 1], "./")) continue;
    if (const auto count = take_batch_count(rest)) return count;
  }
  return std::nullopt;
}

}  // namespace assay
