#include "common/metrics/printed_values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "common/metrics/line_text.hpp"
#include "common/metrics/printed_lists.hpp"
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

// Removes a leading sign from `text`: a word such as `is`, or any run of marks such as `:`, `==` or
// `--->`, apart from the minus of the number.
bool take_sign(std::string_view& text) {
  skip_all(text, kBlanks);
  std::string_view after = text;
  skip_all(after, ":=>#*~-");
  std::string_view sign = text.substr(0, text.size() - after.size());
  if (sign.ends_with('-') && !is_space(char_at(text, sign.size()))) sign.remove_suffix(1);
  // A dash more often separates two items, so it counts only before a fraction.
  const bool is_dash =
      sign == "-" && char_at(text, text.find_first_not_of("-0123456789", 2)) == '.';
  if (sign == ":" || sign == "=" || is_dash || (sign.size() > 1 && sign != ">=")) {
    text.remove_prefix(sign.size());
    return skip_end_of_label(text), true;
  }
  for (const std::string_view word : {"：", "is:", "is ", "was "}) {
    if (text.starts_with(word)) return text.remove_prefix(word.size()), true;
  }
  return false;
}

// Removes a leading remark from `text` and returns it. A remark is `(val)`, `<loss>`, `@[IoU=0.5]`,
// words such as `on the test set` before a sign or a fraction, or a count such as `task 3` before a
// sign.
std::string_view take_remark(std::string_view& text) {
  constexpr std::size_t kLongestRemark = 70;
  std::string_view rest = text.substr(0, kLongestRemark);
  const char* const begin = rest.data();
  skip_one(rest, "@");
  if (is_one_of(char_at(rest, 0), "([") || (rest.starts_with('<') && is_letter(char_at(rest, 1)))) {
    const std::size_t close = rest.find(rest[0] == '(' ? ')' : rest[0] == '[' ? ']' : '>');
    if (close == std::string_view::npos || value_in_brackets(rest.substr(1, close - 1))) return {};
    rest.remove_prefix(close + 1);
  } else if (const std::string_view word = take_word(rest); is_among(word, kPrepositions)) {
    // `loss of 0.3` gives a value, but `loss after 1.5 s` and `at 2018-06-16-03:38:56` give none.
    std::string_view first = trim(rest);
    if (is_digit(char_at(first, 0)) && !text.starts_with("of ")) {
      const auto number = take_number(first);
      if (!number || (!number->is_integer && text.starts_with("after "))) return {};
    }
    for (std::string_view next = rest; !take_sign(next); next = rest) {
      if (const auto value = take_value(next); value && !value->is_integer) break;
      if (take_word(rest).empty() && !skip_one(rest, "-/()[]#")) return {};
    }
  } else {
    if (!is_letter(char_at(word, 0))) return {};
    const std::string_view count = rest.substr(0, rest.find_first_not_of(" []/0123456789"));
    rest.remove_prefix(count.size());
    if (std::string_view next = rest; std::ranges::none_of(count, is_digit) || !take_sign(next) ||
                                      !is_digit(char_at(trim(next), 0)))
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

// Returns a value that precedes its name in a clause, as in `1.46 loss, 94.2% accuracy`,
// `epoch 3: 0.8 F1` and `recall: 0.8 @ R1`. In `loss: 0.3 acc`, the number has a name already.
std::optional<Mention> value_before(std::string_view line, std::size_t start, std::size_t end) {
  constexpr std::size_t kLongestValue = 40;
  static const RE2 clause(R"((?:(?:, |\d: )(\S+) |[,:] (\S+) @ )$)");
  std::string_view after = line.substr(end);
  if (!after.empty() && after[0] != ',' &&
      !(after[0] == ' ' && is_among(take_word(after), kPrepositions)))
    return std::nullopt;
  const std::string_view before =
      line.substr(0, start).substr(start - std::min(start, kLongestValue));
  std::string plain;
  std::string at_cutoff;
  if (!RE2::PartialMatch({before.data(), before.size()}, clause, &plain, &at_cutoff))
    return std::nullopt;
  std::string_view number = plain.empty() ? at_cutoff : plain;
  const auto quantity = take_number(number);
  if (!quantity || !(number == "%" || (number.empty() && !quantity->is_integer)))
    return std::nullopt;
  return Mention{.position = start,
                 .end = end,
                 .name = line.substr(start, end - start),
                 .quantity = *quantity,
                 .name_end = end,
                 .begin = end};
}

// Returns the value of a message that a checkpoint callback prints only for a new best, such as
// `val_loss improved from 0.5 to 0.4`.
std::optional<Mention> record_after(std::string_view line, std::size_t start, std::size_t end) {
  static const RE2 verb(R"('? (?:reached |(?:improved|decreased|increased))"
                        R"((?: from \S+ to | \(\S+ -+> |.{0,80} best score: )))");
  re2::StringPiece after(line.data() + end, line.size() - end);
  if (!is_one_of(char_at(line, end), "' ") || !RE2::Consume(&after, verb)) return std::nullopt;
  const std::size_t begin = line.size() - after.size();
  std::string_view rest = line.substr(begin);
  const auto quantity = take_number(rest);
  if (!quantity) return std::nullopt;
  return Mention{.position = start,
                 .end = line.size() - rest.size(),
                 .name = line.substr(start, end - start),
                 .quantity = *quantity,
                 .has_sign = true,
                 .remark = "best",
                 .name_end = end,
                 .begin = begin};
}

// Checks for a measurement with nothing between it and its name, as in `loss4.705 |`. The numbers
// in `mAP0.75: 0.3` and `loss0.123.pt` are parts of a longer name.
bool is_joined_value(std::string_view after_name) {
  static const RE2 number(R"(\d+\.\d{3,}(?:e-\d+)?%?(?:$|[,;|)\]]|\s+(?:$|[^\d\s:=])))");
  re2::StringPiece rest(after_name.data(), after_name.size());
  return is_digit(after_name[0]) && RE2::Consume(&rest, number);
}

// Reads what stands between the name in [start, end) and its value.
std::optional<Mention> up_to_value(std::string_view line, std::size_t start, std::size_t end) {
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
  if (!is_apart && !is_paired && is_word_char(char_at(rest, 0))) {
    mention.begin = end;
    return is_letter(line[end - 1]) && is_joined_value(line.substr(end)) ? std::optional(mention)
                                                                         : std::nullopt;
  }
  skip_all(rest, kBlanks);
  mention.remark = take_remark(rest);
  mention.has_sign = take_sign(rest) || is_paired;
  // In `epoch 3 | loss | 0.5`, only the bars before the name show that it is a row's label.
  if (const std::size_t bar = mention.has_sign ? 0 : length_of_bar(rest)) {
    rest.remove_prefix(bar);
    // A row with several numbers does not say which of them is meant.
    const std::string_view later = rest.substr(std::min(rest.find_first_of("|\xe2"), rest.size()));
    if (std::ranges::any_of(later, is_digit) || !is_drawn_row(line)) return std::nullopt;
    mention.has_sign = true;
  }
  if (!mention.has_sign) {
    if (std::string_view after = rest; is_apart && take_bracketed(after)) rest.remove_prefix(1);
    // `dice [0.83]` gives a value, but `loss [3]` and `loss [3/9]` give a position.
    if ((!is_apart && mention.remark.empty()) ||
        (rest.starts_with('[') && !contains(rest.substr(0, rest.find_first_of("]/:")), ".")))
      return std::nullopt;
  }
  skip_all(rest, kBlanks);
  // Sample Factory pairs each reward with the number of its policy.
  if (constexpr std::string_view kPolicy = "[(0, '"; rest.starts_with(kPolicy))
    rest.remove_prefix(kPolicy.size());
  mention.begin = line.size() - rest.size();
  return mention;
}

// Appends the values of the name in [start, end) to `found`.
void add_values(std::string_view line, std::size_t start, std::size_t end,
                std::vector<Mention>& found) {
  const bool is_whole = starts_name(line, start);
  auto single = is_whole ? value_after(line, start, end) : std::nullopt;
  std::string_view rest = line.substr(single ? single->end : end);
  skip_all(rest, " \t,%");
  if (single && !(single->has_sign && is_digit(char_at(rest, 0))))
    return found.push_back(std::move(*single));
  if (!is_whole && line[start - 1] != '/') return;
  std::vector<Mention> items = paired_values(line, start, end);
  if (const auto head = items.empty() && is_whole ? up_to_value(line, start, end) : std::nullopt) {
    items = list_at(line, head->begin);
    for (Mention& item : items) item.remark = head->remark + item.remark;
  }
  for (Mention& item : items) {
    std::tie(item.position, item.name_end) = std::tie(start, end);
    found.emplace_back(std::move(item)).name = line.substr(start, end - start);
  }
  if (!items.empty() || !is_whole) return;
  if (!single) single = value_before(line, start, end);
  if (!single) single = record_after(line, start, end);
  if (single) found.push_back(std::move(*single));
}

// Appends the values of `name` where the line has it at or after `from`.
void add_named_values(std::string_view line, std::size_t from, std::string_view name,
                      std::vector<Mention>& found) {
  const std::string_view first = first_word_of(name);
  for (auto start = line.find(first, from); start != std::string_view::npos;
       start = line.find(first, start + 1)) {
    if (const auto end = end_of_name(line, start, name)) add_values(line, start, *end, found);
  }
}

// A split that opens a line holds for all of it, so `val Loss: 0.3 Acc: 0.9` has a `val Acc`.
void add_value_of_split(std::string_view line, std::string_view name, std::vector<Mention>& found) {
  const std::string_view word = first_word_of(name);
  if (word.size() + 1 >= name.size() || split_of_word(word) == Split::Unstated) return;
  std::string_view rest = line.substr(length_of_prefix(line));
  skip_all(rest, " \t[");
  if (take_word(rest) != word || !is_one_of(char_at(rest, 0), " \t:]")) return;
  const std::size_t from = line.size() - rest.size();
  std::vector<Mention> values;
  add_named_values(line, from, name.substr(word.size() + 1), values);
  if (!values.empty() &&
      split_of_name(rest.substr(0, values[0].position - from)) == Split::Unstated)
    found.push_back(std::move(values[0]));
}

}  // namespace

bool is_drawn_row(std::string_view line) {
  return (contains(line, "|") || contains(line, "\xe2")) && length_of_bar(message_of(line)) > 0;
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
// An echoed `--loss=1` is an option, unlike the `loss` of `step 3----loss=1`.
bool starts_name(std::string_view line, std::size_t position) {
  if (position == 0) return true;
  const char before = line[position - 1];
  const char earlier = position > 1 ? line[position - 2] : ' ';
  if (before == '-' && earlier == '-')
    return position > 2 && (line[position - 3] == '-' || is_digit(line[position - 3]));
  return !is_word_char(is_one_of(before, kNamePunctuation) ? earlier : before);
}

std::optional<std::size_t> find_whole_name(std::string_view line, std::string_view name) {
  const std::size_t start = line.find(name);
  const bool is_whole = start != std::string_view::npos && starts_name(line, start) &&
                        !is_word_char(char_at(line, start + name.size()));
  return is_whole ? std::optional(start) : std::nullopt;
}

std::optional<Mention> value_after(std::string_view line, std::size_t start, std::size_t end) {
  auto mention = up_to_value(line, start, end);
  if (!mention) return std::nullopt;
  std::string_view rest = line.substr(mention->begin);
  const auto quantity = take_value(rest);
  if (!quantity || (quantity->is_integer && is_meter(rest))) return std::nullopt;
  // In `AP .5: 0.3` and `acc 2 0.3`, the first number is part of a longer name. But a colon also
  // ends the description of a progress bar.
  const auto ends_description = [&] {
    return is_meter(rest.substr(std::min(rest.find_first_not_of(": 0123456789"), rest.size())));
  };
  if (!mention->has_sign && ((is_one_of(char_at(rest, 0), ":=") && !ends_description()) ||
                             (quantity->is_integer && (is_prose(rest) || leading_value(rest)))))
    return std::nullopt;
  mention->quantity = *quantity;
  if (!quantity->is_integer) mention->bracketed = take_bracketed(rest);
  mention->end = line.size() - rest.size();
  return mention;
}

std::vector<Mention> find_values(std::string_view line, const Strings& names) {
  std::vector<Mention> found;
  for (const std::string& name : names) {
    const std::size_t known = found.size();
    add_named_values(line, 0, name, found);
    if (found.size() == known) add_value_of_split(line, name, found);
    for (Mention& mention : std::span(found).subspan(known)) mention.name = name;
  }
  // Of names for the same value, the longer wins.
  std::ranges::sort(found, {}, [](const Mention& mention) {
    return std::tuple(mention.end, -std::ssize(mention.name), mention.position);
  });
  found.erase(std::ranges::unique(found, {}, &Mention::end).begin(), found.end());
  return found;
}

std::vector<Mention> values_below(std::string_view label, std::string_view line,
                                  const Strings& names) {
  std::string_view rest = line;
  skip_all(rest, kBlanks);
  if (label.empty() || !(skip_one(rest, "=") || trim(label).ends_with(':'))) return {};
  const std::size_t begin = line.size() - rest.size();
  const auto quantity = take_value(rest);
  if (!quantity || quantity->is_integer || !trim(rest).empty()) return {};
  for (const std::string& name : names) {
    if (find_whole_name(label, name))
      return {unlabelled(name, *quantity, begin, line.size() - rest.size())};
  }
  return {};
}

std::vector<Mention> find_any_values(std::string_view line) {
  std::vector<Mention> found;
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
    std::vector<Mention> values;
    add_values(line, start, end, values);
    if (!values.empty() && (values[0].has_sign || !values[0].quantity.is_integer))
      found.push_back(std::move(values[0]));
  }
  return found;
}

}  // namespace assay
