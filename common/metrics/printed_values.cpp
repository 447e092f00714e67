#include "common/metrics/printed_values.hpp"

#include <algorithm>

#include "common/metrics/vocabulary.hpp"

namespace assay {
namespace {

constexpr std::string_view kNamePunctuation = "-./@";

std::string_view take_word(std::string_view& text) {
  skip_all(text, kBlanks);
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_char));
  text.remove_prefix(word.size());
  return word;
}

// The word in ` (val)` or ` on the test set`. `text` loses all of that.
std::string_view take_qualifier(std::string_view& text) {
  std::string_view rest = text;
  const bool is_bracketed = skip_one(rest, "([");
  std::string_view word = take_word(rest);
  if (!is_bracketed && word != "on") return {};
  if (!is_bracketed) word = take_word(rest);
  if (word == "the") word = take_word(rest);
  if (split_of_word(word) == Split::Unstated) return {};
  if (std::string_view after = rest; is_among(take_word(after), "set data dataset split"))
    rest = after;
  if (is_bracketed && !skip_one(rest, ")]")) return {};
  skip_all(rest, kBlanks);
  text = rest;
  return word;
}

// In `loss 3 times in a row`, the number belongs to the word after it. In `acc 91 loss 3` it does
// not.
bool is_prose(std::string_view after_integer) {
  if (!after_integer.starts_with(' ') || !is_letter(char_at(after_integer, 1))) return false;
  for (int words = 0; words < 2; ++words) {
    const std::string_view word = take_word(after_integer);
    if (is_among(word, "of out to times epochs steps")) return true;
    std::string_view rest = after_integer;
    skip_all(rest, " \t=:");
    if (leading_value(rest)) return false;
    if (split_of_word(word) == Split::Unstated) break;
  }
  return true;
}

std::optional<double> take_bracketed(std::string_view& text) {
  std::string_view rest = text;
  skip_all(rest, kBlanks);
  if (!skip_one(rest, "(")) return std::nullopt;
  const auto inner = take_value(rest);
  if (!inner || inner->is_integer || !skip_one(rest, ")")) return std::nullopt;
  text = rest;
  return inner->value;
}

}  // namespace

// Punctuation joins a name only to a word before it: `val/loss`, but not `....loss`. An echoed
// `--loss=1` is an option.
bool starts_name(std::string_view line, std::size_t position) {
  if (position == 0) return true;
  const char before = line[position - 1];
  const char earlier = position > 1 ? line[position - 2] : ' ';
  if (is_one_of(before, kNamePunctuation)) {
    return !is_word_char(earlier) && !(before == '-' && earlier == '-');
  }
  return !is_word_char(before);
}

std::optional<Mention> value_after(std::string_view line, std::size_t start, std::size_t end) {
  Mention mention{.position = start, .name = line.substr(start, end - start)};
  std::string_view rest = line.substr(end);
  skip_one(rest, kQuotes);
  const bool is_apart = skip_one(rest, kBlanks);
  skip_all(rest, kBlanks);
  mention.qualifier = take_qualifier(rest);
  mention.has_sign = skip_one(rest, "=:");
  // In `epoch 3 | loss | 0.5`, only the bars before the name show that it is a row's label.
  const std::size_t bar =
      mention.has_sign || length_of_bar(trim(line)) == 0 ? 0 : length_of_bar(rest);
  rest.remove_prefix(bar);
  const bool is_bare = !mention.has_sign && bar == 0;
  if (is_bare && (!is_apart || rest.starts_with('['))) return std::nullopt;
  const auto quantity = take_value(rest);
  if (!quantity || (is_bare && quantity->is_integer && is_prose(rest))) return std::nullopt;
  // A row with several numbers does not say which of them is meant.
  if (bar > 0 && std::ranges::any_of(
                     rest.substr(std::min(rest.find_first_of("|\xe2"), rest.size())), is_digit))
    return std::nullopt;
  mention.quantity = *quantity;
  if (!quantity->is_integer) mention.bracketed = take_bracketed(rest);
  mention.end = line.size() - rest.size();
  return mention;
}

std::vector<Mention> find_values(std::string_view line, const Strings& names) {
  std::vector<Mention> found;
  for (const std::string& name : names) {
    for (auto start = line.find(name); start != std::string_view::npos;
         start = line.find(name, start + 1)) {
      if (!starts_name(line, start)) continue;
      if (auto mention = value_after(line, start, start + name.size())) {
        mention->name = name;
        found.push_back(*mention);
      }
    }
  }
  // Of names that end at the same place, the longer starts first, and wins.
  std::ranges::sort(found, {}, &Mention::position);
  found.erase(std::ranges::unique(found, {}, &Mention::end).begin(), found.end());
  return found;
}

std::vector<Mention> find_any_values(std::string_view line) {
  std::vector<Mention> found;
  const bool is_row = length_of_bar(trim(line)) > 0;
  for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
    end = start;
    if (!is_letter(line[start]) || !starts_name(line, start)) continue;
    const auto skip_name = [&] {
      while (is_word_char(char_at(line, end)) || is_one_of(char_at(line, end), kNamePunctuation))
        ++end;
    };
    skip_name();
    if (line.substr(end).starts_with("'s ")) {  // As in LightGBM's `valid's l1`.
      end += 3;
      skip_name();
    }
    const auto mention = value_after(line, start, end);
    if (!mention || !(mention->has_sign || is_row || !mention->quantity.is_integer)) continue;
    found.push_back(*mention);
    end = mention->end - 1;
  }
  return found;
}

}  // namespace assay
