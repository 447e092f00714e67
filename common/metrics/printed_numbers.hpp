#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>

#include "common/base/text.hpp"

// How programs print numbers. A number is read whole or not at all.
namespace assay {

// These three move through a line. Past its end there are only NULs.
constexpr char char_at(std::string_view text, std::size_t index) {
  return index < text.size() ? text[index] : '\0';
}
constexpr bool skip_one(std::string_view& text, std::string_view set) {
  const bool found = !text.empty() && std::ranges::find(set, text[0]) != set.end();
  if (found) text.remove_prefix(1);
  return found;
}
constexpr void skip_all(std::string_view& text, std::string_view set) {
  while (skip_one(text, set)) {
  }
}

inline constexpr std::string_view kBlanks = " \t";
inline constexpr std::string_view kQuotes = "'\"";

struct Quantity {
  double value = 0;
  double scale = 1;  // The size of its unit in seconds or bytes, if it has such a unit.
  bool is_integer = false;
};

// Digits, a sign, a point, an exponent and group separators. `text` loses what was read.
std::optional<Quantity> take_number(std::string_view& text);

// Steps over `tensor(` and its kin.
bool skip_wrapper(std::string_view& text);

// The value that `text` starts with: `0.3`, `'1e-05'`, `tensor(0.3)`, `[77.]`, `98/100`, `98%`,
// `1.2k`, `12ms`, `1:04:11`, `1m30s`, `nan`. `text` loses what was read.
std::optional<Quantity> take_value(std::string_view& text);
std::optional<double> leading_value(std::string_view text);

// Whether one of the two is the other with fewer decimals.
bool is_rounding_of(double one, double other);

}  // namespace assay
