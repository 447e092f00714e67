#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

using Strings = std::vector<std::string>;

// These character functions ignore the locale, unlike those of <cctype>.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }
constexpr bool is_word_char(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

constexpr bool contains(std::string_view text, std::string_view part) {
  return (part.size() == 1 ? text.find(part[0]) : text.find(part)) != std::string_view::npos;
}
constexpr bool is_one_of(char c, std::string_view set) {
  // Sets are short literals, so the loop becomes a few comparisons, where find() calls memchr().
  bool found = false;
#pragma GCC unroll 8
  for (const char one : set) found |= one == c;
  return found;
}
inline Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Checks whether `path` ends in a dot and one of the space-separated `endings`, ignoring case.
bool has_ending(std::string_view path, std::string_view endings);

bool is_listed(std::string_view name, const Strings& names);
bool equal_ignoring_case(std::string_view a, std::string_view b);

// Orders strings with runs of digits compared as numbers: `ckpt-9` comes before `ckpt-10`.
struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const;
};

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);

// Both parsers return nullopt unless the whole text is the number. A leading `+` is allowed.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_float(std::string_view text);

// Returns the shortest text that reads back exactly: `3`, `0.1`, `1e-05`.
std::string format_number(double number);
// Works like format_number(), but a whole number keeps a point or an exponent: `3.0`.
std::string format_float(double number);

// Returns a glob pattern that matches exactly `text`.
std::string escaped_for_glob(std::string_view text);

// Returns text such as "1 trial" or "2 trials".
std::string count_of(std::int64_t count, std::string_view noun);

// Makes `text` safe for one line of a terminal or log: control characters become spaces, and long
// text is cut.
std::string printable(std::string_view text, std::size_t most_bytes = 200);

// Returns the candidate of which `word` is a likely misspelling, if there is one.
std::optional<std::string> closest_name(std::string_view word, const Strings& candidates);

// Returns " Did you mean 'x'?" if `word` is a likely misspelling of a candidate. Otherwise it lists
// the candidates, or returns empty text if there are none or too many.
std::string suggest(std::string_view word, const Strings& candidates);

// Returns `message` without its numbers, so that messages which differ only in those compare equal.
std::string gist_of(std::string message);

}  // namespace assay
