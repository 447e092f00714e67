#include "common/metrics/line_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/metrics/line_text.hpp"
#include "common/metrics/printed_numbers.hpp"

namespace assay {
namespace {

// The letters are for an exponent, and for the `nan` of a run that has diverged.
constexpr const char* kAnyNumber = R"([-+.\w]+)";
constexpr const char* kValue = R"(([-+.\w]+))";

// Returns a pattern that matches `text` with any numbers in place of those that it does not keep.
std::string pattern_of(std::string_view text, Keeps keeps = Keeps::None) {
  std::string pattern;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (const std::size_t size = keeps == Keeps::None ? length_of_number(text, at) : 0) {
      pattern += kAnyNumber;
      at += size - 1;
    } else if (!is_space(c)) {
      pattern.append(is_one_of(c, R"(\.+*?()|[]{}^$)") ? "\\" : "").push_back(c);
    } else if (!pattern.ends_with(R"(\s+)")) {
      pattern += R"(\s+)";
    }
  }
  return pattern;
}

// Returns the bounds of the free-standing numbers in [from, to). Whole numbers count only if there
// are no others.
std::vector<std::pair<std::size_t, std::size_t>> numbers_in(std::string_view line, std::size_t from,
                                                            std::size_t to) {
  std::vector<std::pair<std::size_t, std::size_t>> fractions;
  std::vector<std::pair<std::size_t, std::size_t>> integers;
  for (std::size_t at = from; at < to; ++at) {
    const char before = char_at(line, at - 1);
    if (!(is_digit(line[at]) || line[at] == '-') || is_word_char(before) ||
        is_one_of(before, "./@"))
      continue;
    std::string_view rest = line.substr(at, to - at);
    if (const auto number = take_number(rest)) {
      (number->is_integer ? integers : fractions).emplace_back(at, to - rest.size());
      at = to - rest.size();
    }
  }
  return fractions.empty() ? integers : fractions;
}

}  // namespace

Strings patterns_near(std::string_view line, std::size_t begin, std::size_t end) {
  constexpr std::size_t kMostNumbers = 3;
  constexpr std::size_t kLongestPattern = 300;
  constexpr std::size_t kNearby = 4;
  Strings patterns;
  auto after = numbers_in(line, end, line.size());
  after.resize(std::min(after.size(), kMostNumbers));
  // The word or mark before the name may tell these lines from others that have it.
  const std::string_view before = trim(line.substr(0, begin));
  std::size_t wider = before.empty() ? begin : before.data() - line.data() + before.size() - 1;
  while (wider > 0 && wider < begin && is_in_token(line[wider]) && is_in_token(line[wider - 1]))
    --wider;
  const std::string name = pattern_of(line.substr(begin, end - begin), Keeps::All);
  for (const std::size_t start : {begin, wider}) {
    for (const auto& number : after)
      patterns.push_back(pattern_of(line.substr(start, begin - start)) + name +
                         pattern_of(line.substr(end, number.first - end)) + kValue);
  }
  if (const auto earlier = numbers_in(line, length_of_prefix(line), begin); !earlier.empty()) {
    const auto [first, last] = earlier.back();
    const bool is_beside =
        last + kNearby >= begin && contains(line.substr(first, last - first), ".");
    // In `94.2% accuracy, 0.3 loss`, the number after `accuracy` belongs to the next name.
    if (after.empty() || is_beside)
      patterns.insert(is_one_of(char_at(line, end), ",;|") ? patterns.begin() : patterns.end(),
                      kValue + pattern_of(line.substr(last, begin - last)) + name);
  }
  std::erase_if(patterns,
                [](const std::string& one) { return one != printable(one, kLongestPattern); });
  return patterns;
}

std::string pattern_of_column(std::string_view line, std::size_t begin, std::size_t end) {
  if (!numbers_in(line, 0, line.size()).empty()) return "";
  const std::string_view before = trim(line.substr(0, begin));
  const char separator = before.empty() ? char_at(trim(line.substr(end)), 0) : before.back();
  if (is_one_of(separator, "|,;"))
    return fmt::format(R"(^(?:[^{0}]*[{0}]){{{1}}}\s*{2})", separator,
                       std::ranges::count(before, separator), kValue);
  const auto words =
      std::ranges::count_if(split(text_matching(before, Keeps::All), ' '),
                            [](std::string_view word) { return !word.empty() && word != "#"; });
  return fmt::format(R"(^\s*(?:\d\S*\s+){{{}}}{}(?:\s+[-\d]|\s*$))", words, kValue);
}

}  // namespace assay
