#include "common/metrics/printed_values.hpp"

#include <algorithm>

#include "common/metrics/vocabulary.hpp"

namespace assay {
namespace {

constexpr std::string_view kNamePunctuation = "-./@";
constexpr std::string_view kPrepositions = "on of at for after in over during";

bool has_word(std::string_view text) { return std::ranges::any_of(text, is_letter); }

std::string_view take_word(std::string_view& text) {
  skip_all(text, kBlanks);
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_char));
  text.remove_prefix(word.size());
  return word;
}

// The items of a list may each have a wrapper, as in `[np.float32(0.6), np.float32(0.1)]`.
bool value_in_brackets(std::string_view inner) {
  return take_value(inner) && (!has_word(inner) || inner.starts_with("), "));
}

bool take_sign(std::string_view& text) {
  skip_all(text, kBlanks);
  // An arrow may be of any length.
  if (const std::size_t shaft = text.find_first_not_of("-=");
      shaft > 1 && char_at(text, shaft) == '>')
    text.remove_prefix(shaft - 1);
  for (const std::string_view sign : {"=>", "->", "==", "=", ":", "：", "is:", "is ", "was "}) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    return true;
  }
  return false;
}

// Removes a leading remark from `text` and returns it. A remark is `(val)`, `@[IoU=0.5]`, or words
// such as `on the test set` before a sign or a fraction.
std::string_view take_remark(std::string_view& text) {
  constexpr std::size_t kLongestRemark = 70;
  std::string_view rest = text.substr(0, kLongestRemark);
  const char* const begin = rest.data();
  skip_one(rest, "@");
  if (is_one_of(char_at(rest, 0), "([")) {
    const std::size_t close = rest.find(rest[0] == '(' ? ')' : ']');
    if (close == std::string_view::npos || value_in_brackets(rest.substr(1, close - 1))) return {};
    rest.remove_prefix(close + 1);
  } else if (is_among(take_word(rest), kPrepositions)) {
    // `loss of 0.3` gives a value, but `loss after 1.5 s` and `at 2018-06-16-03:38:56` give none.
    std::string_view first = trim(rest);
    if (is_digit(char_at(first, 0)) && !text.starts_with("of ")) {
      const auto number = take_number(first);
      if (!number || (!number->is_integer && text.starts_with("after "))) return {};
    }
    for (std::string_view next = rest; !take_sign(next); next = rest) {
      if (const auto value = take_value(next); value && !value->is_integer) break;
      if (take_word(rest).empty() && !skip_one(rest, "-/()#")) return {};
    }
  } else {
    return {};
  }
  const std::string_view remark(begin, rest.begin());
  text.remove_prefix(remark.size());
  return remark;
}

// Returns where `name` ends if the line has it at `at`. Any run of blanks matches a blank in the
// name, since names are often padded to line up. It also matches an underscore, since people write
// `val loss` as the name `val_loss`.
std::optional<std::size_t> end_of_name(std::string_view line, std::size_t at,
                                       std::string_view name) {
  for (; !name.empty(); ++at) {
    if (!is_one_of(name[0], " \t_") || !is_space(char_at(line, at))) {
      if (!skip_one(name, line.substr(std::min(at, line.size()), 1))) return std::nullopt;
      continue;
    }
    name.remove_prefix(1);
    skip_all(name, kBlanks);
    while (is_space(char_at(line, at + 1))) ++at;
  }
  return at;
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

// Checks whether a number with a point comes next, with no name or unit of its own.
bool is_bare_number(std::string_view text) {
  if (!text.starts_with(' ') || !is_digit(char_at(text, 1))) return false;
  text.remove_prefix(1);
  const auto number = take_number(text);
  return number && !number->is_integer &&
         (trim(text).empty() || (text[0] == ' ' && is_digit(char_at(text, 1))));
}

// Returns a value that precedes its name in a clause, as in `1.46 avg loss, 94.2% accuracy`.
std::optional<Mention> value_before(std::string_view line, std::size_t start, std::size_t end) {
  const std::size_t comma = line.substr(0, start).rfind(", ");
  std::string_view after = line.substr(end);
  if (comma == std::string_view::npos ||
      !(after.empty() || after[0] == ',' ||
        (after[0] == ' ' && is_among(take_word(after), kPrepositions))))
    return std::nullopt;
  std::string_view rest = line.substr(comma + 2, start - comma - 2);
  const auto quantity = take_number(rest);
  if (!quantity || !(rest == "% " || (rest == " " && !quantity->is_integer))) return std::nullopt;
  return Mention{.position = start,
                 .end = end,
                 .name = line.substr(start, end - start),
                 .quantity = *quantity,
                 .name_end = end,
                 .begin = end};
}

}  // namespace

std::optional<Quantity> take_first_of_list(std::string_view& text) {
  std::string_view rest = text;
  skip_wrapper(rest);
  if (!skip_one(rest, "[")) return std::nullopt;
  skip_all(rest, " ");
  skip_wrapper(rest);
  const auto first = take_number(rest);
  skip_all(rest, "), \t");
  skip_wrapper(rest);
  if (!first || first->is_integer || !take_number(rest) || !contains(rest, "]"))
    return std::nullopt;
  text = rest.substr(rest.find(']') + 1);
  return first;
}

bool is_meter(std::string_view after_number) {
  if (!skip_one(after_number, "%")) return false;
  if (after_number.starts_with('|') && !after_number.starts_with("| ")) return true;
  if (after_number.starts_with("|  ") || after_number.starts_with(" ━") ||
      after_number.starts_with(" ─"))
    return true;
  return skip_one(after_number, " ") && take_number(after_number) && skip_one(after_number, "/") &&
         take_number(after_number) && after_number.starts_with(" [");
}

// Punctuation joins a name only to a word before it: `val/loss` is one name, but `....loss` is not.
// An echoed `--loss=1` is an option.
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
  Mention mention{.position = start, .name = line.substr(start, end - start), .name_end = end};
  std::string_view rest = line.substr(end);
  const char before = start > 0 ? line[start - 1] : ' ';
  // In `mAP@.5:.95`, the second number ends a range of overlaps, and is part of a longer name.
  if (mention.name.ends_with(".5") && (rest.starts_with(":.95") || rest.starts_with(":0.95")) &&
      !is_digit(char_at(rest, rest.find('5') + 1)))
    return std::nullopt;
  // A comma pairs a name with its value in `('loss', 0.3)`, `(:loss, 0.3)` and `epoch,1,loss,0.3`.
  const bool is_cell = (start == 0 || before == ',') && is_digit(char_at(rest, 1));
  const bool is_paired =
      (skip_one(rest, kQuotes) || before == ':' || is_cell) && skip_one(rest, ",");
  if (is_paired && rest.starts_with(R"( "value":)")) rest.remove_prefix(rest.find(':'));
  if (is_one_of(before, "([") || is_one_of(char_at(rest, 1), ":=")) skip_one(rest, ")]");
  const bool is_apart = is_space(char_at(rest, 0));
  if (!is_apart && !is_paired && is_word_char(char_at(rest, 0))) return std::nullopt;
  skip_all(rest, kBlanks);
  mention.remark = take_remark(rest);
  mention.has_sign = take_sign(rest) || is_paired;
  // In `epoch 3 | loss | 0.5`, only the bars before the name show that it is a row's label.
  const std::size_t bar =
      mention.has_sign || length_of_bar(trim(line)) == 0 ? 0 : length_of_bar(rest);
  rest.remove_prefix(bar);
  const bool is_bare = !mention.has_sign && bar == 0;
  if (std::string_view after = rest; is_bare && is_apart && take_bracketed(after))
    rest.remove_prefix(1);
  if (is_bare && !is_apart && mention.remark.empty()) return std::nullopt;
  // `dice [0.83]` gives a value, but `loss [3]` and `loss [3/9]` give a position.
  if (is_bare && rest.starts_with('[') && !contains(rest.substr(0, rest.find_first_of("]/:")), "."))
    return std::nullopt;
  skip_all(rest, kBlanks);
  mention.begin = line.size() - rest.size();
  const auto first = take_first_of_list(rest);
  const auto quantity = first ? first : take_value(rest);
  mention.is_of_list = first.has_value();
  if (!quantity || (quantity->is_integer && is_meter(rest))) return std::nullopt;
  // In `AP .5: 0.3` and `acc 2 0.3`, the first number is part of a longer name.
  if (is_bare && (is_one_of(char_at(rest, 0), ":=") ||
                  (quantity->is_integer && (is_prose(rest) || leading_value(rest)))))
    return std::nullopt;
  // A row with several numbers does not say which of them is meant.
  if (bar > 0 && std::ranges::any_of(
                     rest.substr(std::min(rest.find_first_of("|\xe2"), rest.size())), is_digit))
    return std::nullopt;
  mention.quantity = *quantity;
  if (!quantity->is_integer) mention.bracketed = take_bracketed(rest);
  mention.end = line.size() - rest.size();
  mention.is_of_list =
      mention.is_of_list || (mention.has_sign && !quantity->is_integer && is_bare_number(rest));
  return mention;
}

std::vector<Mention> find_values(std::string_view line, const Strings& names) {
  std::vector<Mention> found;
  for (const std::string& name : names) {
    const std::string_view first = first_word_of(name);
    for (auto start = line.find(first); start != std::string_view::npos;
         start = line.find(first, start + 1)) {
      const auto end = starts_name(line, start) ? end_of_name(line, start, name) : std::nullopt;
      auto mention = end ? value_after(line, start, *end) : std::nullopt;
      if (end && !mention) mention = value_before(line, start, *end);
      if (mention) {
        mention->name = name;
        found.push_back(std::move(*mention));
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
    if (!(is_letter(line[start]) || is_ideograph(line[start])) || !starts_name(line, start))
      continue;
    while (is_ideograph(char_at(line, end))) end = std::min(end + 3, line.size());
    const auto skip_name = [&] {
      while (is_word_char(char_at(line, end)) || is_one_of(char_at(line, end), kNamePunctuation))
        ++end;
    };
    skip_name();
    if (line.substr(end).starts_with("'s ")) {  // As in LightGBM's `valid's l1`.
      end += 3;
      skip_name();
    }
    auto mention = value_after(line, start, end);
    if (!mention) mention = value_before(line, start, end);
    if (!mention || !(mention->has_sign || is_row || !mention->quantity.is_integer)) continue;
    found.push_back(*mention);
    end = mention->end - 1;
  }
  return found;
}

}  // namespace assay
