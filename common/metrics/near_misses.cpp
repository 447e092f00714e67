#include "common/metrics/near_misses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "common/metrics/line_patterns.hpp"
#include "common/metrics/printed_values.hpp"
#include "common/metrics/reading_setting.hpp"
#include "common/metrics/vocabulary.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostMisses = 3;
constexpr std::size_t kLongestQuotedLine = 1000;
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
  if (const auto same = find_whole_name(line, name_)) {
    miss.closeness = kSame;
    begin = *same;
    end = begin + name_.size();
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
  if (!row_.empty() || headers_to_try_ == 0) return;
  const std::string pattern = pattern_of_column(line, begin, begin + name_.size());
  if (pattern.empty()) return;
  if (std::exchange(column_text_, pattern) != pattern) --headers_to_try_, column_.emplace(pattern);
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

// A script prints `train-rmse` before `validation-rmse`, but the user means the second.
std::string NearMisses::held_out_twin_of(const std::string& printed) const {
  if (split_of_name(printed) != Split::Training || split_of_name(name_) == Split::Training)
    return printed;
  for (const Miss& miss : misses_) {
    for (const Mention& other : find_any_values(miss.line)) {
      if (is_held_out(split_of_name(other.name)) && boost::iends_with(other.name, parts_.back()))
        return std::string(other.name);
    }
  }
  return printed;
}

std::string NearMisses::remedy(const Miss& miss) const {
  const std::string_view line = miss.line;
  const std::string printed(line.substr(miss.begin, miss.end - miss.begin));
  if (printed != name_ && !find_values(line, {printed}).empty())
    return fmt::format("If that is the metric, call it {} in the study",
                       yaml_text(printable(held_out_twin_of(printed))));
  const Strings patterns = patterns_near(line, miss.begin, miss.end);
  return patterns.empty() ? "" : advice_to_set(line, name_, patterns[0]);
}

}  // namespace assay
