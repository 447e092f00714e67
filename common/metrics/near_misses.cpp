#include "common/metrics/near_misses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/metrics/printed_values.hpp"
#include "common/metrics/reading_setting.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostMisses = 3;
constexpr std::size_t kLongestQuotedLine = 1000;
constexpr std::string_view kValue = R"(([-+]?[\d.]+(?:[eE][-+]?\d+)?))";
constexpr int kMostRowsTried = 50;
enum Closeness { kSharesLastPart = 1, kSpelledOtherwise, kSame };

// Searches for the word's last letter first, and so rules out most lines at the speed of memchr.
std::size_t find_ignoring_case(std::string_view line, std::string_view word) {
  const std::size_t last = word.size() - 1;
  const char lower = to_lower(word[last]);
  for (const char letter : {lower, is_letter(lower) ? static_cast<char>(lower - 32) : lower}) {
    for (auto end = line.find(letter, last); end != std::string_view::npos;
         end = line.find(letter, end + 1)) {
      if (to_lower(line[end - last]) == to_lower(word[0]) &&
          equal_ignoring_case(line.substr(end - last, word.size()), word))
        return end - last;
    }
  }
  return std::string_view::npos;
}

bool is_name_char(char c) { return is_word_char(c) || is_one_of(c, "-./@"); }

// Returns an RE2 pattern that matches `text` with any numbers in place of its own.
std::string pattern_of(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    const std::string piece = is_digit(c)                         ? R"(\d+)"
                              : is_space(c)                       ? R"(\s+)"
                              : is_one_of(c, R"(\.+*?()|[]{}^$)") ? std::string{'\\', c}
                                                                  : std::string{c};
    if (!piece.ends_with('+') || c == '+' || !pattern.ends_with(piece)) pattern += piece;
  }
  return pattern;
}

// Returns the bounds of a free-standing number at or after `from`. A number with a decimal point is
// preferred to an integer.
std::optional<std::pair<std::size_t, std::size_t>> find_number(std::string_view line,
                                                               std::size_t from) {
  std::optional<std::pair<std::size_t, std::size_t>> integer;
  for (std::size_t at = from; at < line.size(); ++at) {
    if (!(is_digit(line[at]) || line[at] == '-') || (at > 0 && is_name_char(line[at - 1])))
      continue;
    std::string_view rest = line.substr(at);
    const auto number = take_number(rest);
    if (!number) continue;
    const std::pair bounds(at, line.size() - rest.size());
    if (!number->is_integer) return bounds;
    if (!integer) integer = bounds;
  }
  return integer;
}

std::string advice_to_set(std::string_view line, const std::string& name,
                          const std::string& pattern) {
  return fmt::format("To read `{}`, set `metrics.patterns: {{{}: {}}}`", printable(line, 120),
                     yaml_text(name), yaml_text(pattern));
}

}  // namespace

NearMisses::NearMisses(std::string name) : name_(std::move(name)), parts_(1) {
  for (const char c : name_) {
    if (is_letter(c) || is_digit(c)) {
      parts_.back() += c;
    } else if (!parts_.back().empty()) {
      parts_.emplace_back();
    }
  }
  // A last part such as the 1 of `P@1` would match nearly every line.
  while (parts_.size() > 1 && parts_.back().size() < 2) parts_.pop_back();
  if (parts_.back().empty()) parts_.back() = name_;
}

void NearMisses::consider(std::string_view line) {
  if (misses_.size() == kMostMisses && misses_.back().closeness == kSame) return;
  line = trim(line.substr(0, kLongestQuotedLine));
  try_as_row(line);
  std::size_t begin = find_ignoring_case(line, parts_.back());
  if (begin == std::string_view::npos) return;
  Miss miss{.closeness = kSharesLastPart};
  std::size_t end = begin + parts_.back().size();
  if (const auto same = line.find(name_); same != std::string_view::npos &&
                                          starts_name(line, same) &&
                                          !is_word_char(char_at(line, same + name_.size()))) {
    miss.closeness = kSame;
    begin = same;
    end = same + name_.size();
    take_as_header(line, begin);
  } else {
    // `Val Loss` and `validation_loss` both resemble `val_loss`.
    const std::size_t first = parts_.size() > 1 ? find_ignoring_case(line, parts_.front()) : begin;
    const std::size_t last = first == std::string_view::npos
                                 ? std::string_view::npos
                                 : find_ignoring_case(line.substr(first), parts_.back());
    if (last != std::string_view::npos && last <= 2 * name_.size()) {
      miss.closeness = kSpelledOtherwise;
      begin = first;
      end = first + last + parts_.back().size();
    }
    while (begin > 0 && is_name_char(line[begin - 1])) --begin;
    while (is_name_char(char_at(line, end))) ++end;
  }
  if (misses_.size() == kMostMisses && misses_.back().closeness >= miss.closeness) return;
  if (std::ranges::none_of(line, is_digit)) return;
  std::ranges::copy_if(line, std::back_inserter(miss.form), is_letter);
  if (std::ranges::count(misses_, miss.form, &Miss::form) > 0) return;
  miss.line = line;
  miss.begin = begin;
  miss.end = end;
  misses_.insert(
      std::ranges::upper_bound(misses_, miss.closeness, std::greater(), &Miss::closeness),
      std::move(miss));
  if (misses_.size() > kMostMisses) misses_.pop_back();
}

void NearMisses::take_as_header(std::string_view line, std::size_t begin) {
  const std::string_view before = trim(line.substr(0, begin));
  if (!row_.empty() || before.empty() || !is_one_of(before.back(), "|,;") || find_number(line, 0))
    return;
  column_text_ = fmt::format(R"(^(?:[^{0}]*[{0}]){{{1}}}\s*{2})", before.back(),
                             std::ranges::count(before, before.back()), kValue);
  column_.emplace(column_text_);
  rows_to_try_ = kMostRowsTried;
}

void NearMisses::try_as_row(std::string_view line) {
  if (rows_to_try_ == 0 || !row_.empty()) return;
  --rows_to_try_;
  if (column_->find(line, 0)) row_ = line;
}

std::string NearMisses::advice(bool is_directed) const {
  const auto has_remedy = [&](const Miss& miss) {
    return miss.closeness > kSharesLastPart && !remedy(miss).empty();
  };
  if (!row_.empty() && !is_directed && std::ranges::none_of(misses_, has_remedy))
    return "It heads a column that is not read. " + advice_to_set(row_, name_, column_text_);
  if (misses_.empty()) return "";
  Strings lines;
  for (const Miss& miss : misses_) lines.push_back("`" + printable(miss.line, 120) + "`");
  std::string text = fmt::format("The closest {} {}", lines.size() > 1 ? "lines are" : "line is",
                                 join(lines, ", "));
  if (is_directed)
    return text + ". Check its setting under `metrics.lines` or `metrics.patterns` against that";
  for (const Miss& miss : misses_) {
    if (const std::string setting = remedy(miss); !setting.empty())
      return fmt::format("{}. {}", text, setting);
  }
  return text + ". Describe the line under `metrics.patterns`";
}

std::string NearMisses::remedy(const Miss& miss) const {
  const std::string_view line = miss.line;
  const std::string_view printed = line.substr(miss.begin, miss.end - miss.begin);
  if (printed != name_ && value_after(line, miss.begin, miss.end))
    return fmt::format("If that is the metric, call it {} in the study",
                       yaml_text(printable(printed)));
  std::string pattern;
  // In `94.2% accuracy, 0.3 loss`, the number after `accuracy` belongs to the next name.
  const bool ends_clause = is_one_of(char_at(line, miss.end), ",;|") && miss.begin > 1 &&
                           (is_digit(line[miss.begin - 2]) || line[miss.begin - 2] == '%');
  if (const auto after = ends_clause ? std::nullopt : find_number(line, miss.end)) {
    pattern = pattern_of(line.substr(miss.begin, after->first - miss.begin)).append(kValue);
  } else if (auto before = find_number(line.substr(0, miss.begin), 0)) {
    while (const auto nearer = find_number(line.substr(0, miss.begin), before->second))
      before = nearer;
    pattern =
        std::string(kValue) + pattern_of(line.substr(before->second, miss.end - before->second));
  }
  if (pattern.empty() || pattern != printable(pattern, 300)) return "";
  return advice_to_set(line, name_, pattern);
}

}  // namespace assay
