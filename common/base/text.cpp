#include "common/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>
#include <utility>

namespace assay {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Returns the edit distance, counting a swap of neighbouring characters as one edit.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before_last;
  std::vector<std::size_t> last(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::vector<std::size_t> row(b.size() + 1, i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = to_lower(a[i - 1]) == to_lower(b[j - 1]) ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
    before_last = std::exchange(last, std::move(row));
  }
  return last.back();
}

}  // namespace

bool has_ending(std::string_view path, std::string_view endings) {
  const std::size_t dot = path.rfind('.');
  return dot != std::string_view::npos &&
         std::ranges::any_of(split(endings, ' '), [&](std::string_view ending) {
           return equal_ignoring_case(path.substr(dot + 1), ending);
         });
}

bool is_listed(std::string_view name, const Strings& names) {
  return std::ranges::find(names, name) != names.end();
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_float(std::string_view text) { return parse_whole<double>(text); }

bool NaturalOrder::operator()(const std::string& a, const std::string& b) const {
  return ::strverscmp(a.c_str(), b.c_str()) < 0;
}

std::string format_number(double number) { return fmt::format("{}", number); }

std::string format_float(double number) {
  std::string text = format_number(number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

std::string escaped_for_glob(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(is_one_of(c, "*?[\\") ? 1 : 0, '\\') += c;
  return escaped;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string printable(std::string_view text, std::size_t most_bytes) {
  std::size_t size = std::min(text.size(), most_bytes);
  // The cut must not split a character.
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  std::string shown(text.substr(0, size));
  for (char& c : shown) c = is_control(c) ? ' ' : c;
  // UTF-8 encodes a C1 control character as 0xC2 followed by a byte below 0xA0.
  for (std::size_t at = shown.find('\xc2'); at < shown.size(); at = shown.find('\xc2', at + 1)) {
    if (at + 1 < shown.size() && static_cast<unsigned char>(shown[at + 1]) < 0xa0)
      shown.replace(at, 2, " ");
  }
  if (size < text.size()) shown += "...";
  return shown;
}

std::optional<std::string> closest_name(std::string_view word, const Strings& candidates) {
  constexpr std::size_t kLongestCompared = 64;
  word = word.substr(0, kLongestCompared);
  std::optional<std::string> nearest;
  std::size_t fewest = std::max<std::size_t>(1, word.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    std::size_t slips = slips_between(word, candidate.substr(0, kLongestCompared));
    const bool overlaps = std::min(word.size(), candidate.size()) >= 4 &&
                          (contains(word, candidate) || contains(candidate, word));
    if (overlaps) slips = std::min<std::size_t>(slips, 1 + (word.size() >= 6 ? 1 : 0));
    if (slips < fewest) {
      fewest = slips;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string suggest(std::string_view word, const Strings& candidates) {
  constexpr std::size_t kMostListed = 64;
  if (const auto nearest = closest_name(word, candidates))
    return fmt::format(" Did you mean '{}'?", printable(*nearest));
  if (candidates.empty() || candidates.size() > kMostListed) return "";
  return fmt::format(" Choose from: {}.", printable(join(candidates, ", "), 1000));
}

std::string gist_of(std::string message) {
  for (std::size_t at = 1; at + 1 < message.size(); ++at) {
    if (message[at] == 'e' && is_digit(message[at - 1])) message[at] = '0';
  }
  std::erase_if(message, [](char c) { return is_digit(c) || is_one_of(c, ".+-"); });
  return message;
}

}  // namespace assay
