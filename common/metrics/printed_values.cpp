#include "common/metrics/printed_values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

namespace assay {
namespace {

constexpr std::string_view kNamePunctuation = "-./@";
constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kQuotes = "'\"";
constexpr std::size_t kLongestToken = 400;

char at(std::string_view text, std::size_t index) {
  return index < text.size() ? text[index] : '\0';
}

void skip(std::string_view& text, std::string_view set) {
  text.remove_prefix(std::min(text.find_first_not_of(set), text.size()));
}

bool skip_one(std::string_view& text, std::string_view set) {
  const bool found = !text.empty() && is_one_of(text[0], set);
  if (found) text.remove_prefix(1);
  return found;
}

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

// `1,234,567.5` without its commas. `text` loses what was read.
std::optional<std::string> take_grouped(std::string_view& text) {
  const std::string_view token = text.substr(0, text.find_first_not_of("-0123456789,."));
  const auto comma = token.find(',');
  if (comma == std::string_view::npos || !is_digit(at(token, comma + 1))) return std::nullopt;
  std::string digits(token.substr(0, comma));
  const auto lead = parse_integer(digits);
  if (!lead || *lead == 0 || *lead > 999 || *lead < -999) return std::nullopt;
  std::string_view rest = token.substr(comma);
  const auto is_group = [&] {
    return rest.starts_with(',') && is_digit(at(rest, 1)) && is_digit(at(rest, 2)) &&
           is_digit(at(rest, 3)) && !is_digit(at(rest, 4));
  };
  if (!is_group()) return std::nullopt;
  for (; is_group(); rest.remove_prefix(4)) digits += rest.substr(1, 3);
  if (rest.starts_with('.')) {
    const std::string_view fraction = rest.substr(0, rest.find_first_not_of("0123456789", 1));
    digits += fraction;
    rest.remove_prefix(fraction.size());
  }
  text.remove_prefix(token.size() - rest.size());
  return digits;
}

std::optional<double> take_number(std::string_view& text) {
  text = text.substr(0, kLongestToken);
  skip_one(text, "+");
  if (const auto grouped = take_grouped(text)) return parse_float(*grouped);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument) return std::nullopt;
  const std::string_view token = text.substr(0, end - text.data());
  if (error != std::errc()) number = std::strtod(std::string(token).c_str(), nullptr);  // 0 or inf.
  text.remove_prefix(token.size());
  if (is_letter(token.back()) && is_word_char(at(text, 0))) return std::nullopt;  // "info", "nano".

  // A time, a date, a version, a decimal comma or a hash only starts like a number.
  std::string_view after = text;
  while (is_letter(at(after, 0))) after.remove_prefix(1);
  const bool whole = !contains(token, ".");
  const bool runs_on = after.size() < text.size() || skip_one(after, whole ? ":.-," : ":.");
  if (runs_on && is_digit(at(after, 0))) return std::nullopt;
  return number;
}

// Steps over `tensor(` and its kin.
bool skip_wrapper(std::string_view& text) {
  constexpr std::array kWrappers{"tensor",  "array", "float16", "float32",
                                 "float64", "int32", "int64",   "devicearray"};
  const auto open = text.substr(0, 32).find('(');
  if (open == std::string_view::npos || !is_letter(text[0])) return false;
  const std::string_view call = text.substr(0, open);
  const std::string_view function = call.substr(call.rfind('.') + 1);
  const auto matches = [&](const char* known) { return equal_ignoring_case(function, known); };
  if (contains(call, " ") || std::ranges::none_of(kWrappers, matches)) return false;
  text.remove_prefix(open + 1);
  return true;
}

std::optional<double> value_after_name(std::string_view rest) {
  skip_one(rest, kQuotes);
  skip(rest, kBlanks);
  return skip_one(rest, "=:") ? leading_value(rest) : std::nullopt;
}

// "time per epoch: 12" and "best epoch: 3" say nothing of where training is.
bool is_qualified(std::string_view before) {
  const auto ends_in = [&](std::string_view word) {
    return before.size() >= word.size() &&
           equal_ignoring_case(before.substr(before.size() - word.size()), word) &&
           starts_name(before, before.size() - word.size());
  };
  return ends_in("per ") || ends_in("best ");
}

// Rules out most lines at the speed of memchr. By the last letter, as those of `epoch` and `step`
// are rarer than their first.
bool contains_ignoring_case(std::string_view line, std::string_view word) {
  const std::size_t last = word.size() - 1;
  const char lower = to_lower(word[last]);
  for (const char letter : {lower, is_letter(lower) ? static_cast<char>(lower - 32) : lower}) {
    for (auto end = line.find(letter, last); end != std::string_view::npos;
         end = line.find(letter, end + 1)) {
      if (equal_ignoring_case(line.substr(end - last, word.size()), word)) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<double> leading_value(std::string_view text) {
  skip(text, kBlanks);
  skip_one(text, kQuotes);
  const bool bracketed = skip_wrapper(text) && skip_one(text, "[");
  skip(text, kBlanks);
  const auto number = take_number(text);
  if (!number || (bracketed && !text.starts_with(']'))) return std::nullopt;
  if (!text.starts_with('/') || !is_digit(at(text, 1))) return number;
  text.remove_prefix(1);
  const auto divisor = take_number(text);
  if (!divisor || *divisor == 0 || text.starts_with('/')) return std::nullopt;
  return *number / *divisor;
}

std::vector<Mention> find_values(std::string_view line, const Strings& names) {
  std::vector<Mention> found;
  for (const std::string& name : names) {
    for (auto start = line.find(name); start != std::string_view::npos;
         start = line.find(name, start + 1)) {
      if (!starts_name(line, start)) continue;
      if (const auto value = value_after_name(line.substr(start + name.size()))) {
        found.push_back({start, line.substr(start, name.size()), *value});
      }
    }
  }
  // Of names that end at the same place, the longer starts first, and wins.
  std::ranges::sort(found, {}, &Mention::position);
  const auto end_of = [](const Mention& mention) { return mention.position + mention.name.size(); };
  found.erase(std::ranges::unique(found, {}, end_of).begin(), found.end());
  return found;
}

std::vector<Mention> find_any_values(std::string_view line) {
  std::vector<Mention> found;
  for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
    end = start;
    if (!is_letter(line[start])) continue;
    while (is_word_char(at(line, end)) || is_one_of(at(line, end), kNamePunctuation)) ++end;
    if (const auto value = value_after_name(line.substr(end))) {
      found.push_back({start, line.substr(start, end - start), *value});
    }
  }
  return found;
}

std::vector<Mention> find_steps(std::string_view line, std::string_view word) {
  std::vector<Mention> found;
  if (!contains_ignoring_case(line, word)) return found;
  const char first = to_lower(word[0]);
  for (std::size_t start = 0; start + word.size() < line.size(); ++start) {
    if (to_lower(line[start]) != first) continue;
    const std::string_view name = line.substr(start, word.size());
    if (!equal_ignoring_case(name, word) || !starts_name(line, start)) continue;
    std::string_view rest = line.substr(start + word.size());
    if (is_word_char(rest[0]) || is_qualified(line.substr(0, start))) continue;
    skip_one(rest, kQuotes);
    skip(rest, kBlanks);
    skip_one(rest, "=:");
    skip(rest, " \t[(#'\"");
    skip_wrapper(rest);
    if (!is_digit(at(rest, 0))) continue;
    const auto step = take_number(rest);
    if (step && std::isfinite(*step) && !is_letter(at(rest, 0)) && !rest.starts_with('%')) {
      found.push_back({start, name, *step});
    }
  }
  return found;
}

bool shows_empty_bar(std::string_view line) {
  const auto count = line.find(" 0/");
  return count != std::string_view::npos && is_digit(at(line, count + 3));
}

}  // namespace assay
