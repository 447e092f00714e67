#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "common/base/text.hpp"

// Parses numbers in the forms in which programs print them. A number is read whole or not at all.
namespace assay {

// The next three functions help to move through a line. char_at() returns NUL past its end.
constexpr char char_at(std::string_view text, std::size_t index) {
  return index < text.size() ? text[index] : '\0';
}
[[gnu::always_inline]] constexpr bool skip_one(std::string_view& text, std::string_view set) {
  const bool found = !text.empty() && is_one_of(text[0], set);
  if (found) text.remove_prefix(1);
  return found;
}
[[gnu::always_inline]] constexpr void skip_all(std::string_view& text, std::string_view set) {
  while (skip_one(text, set)) {
  }
}

inline constexpr std::string_view kBlanks = " \t";
inline constexpr std::string_view kQuotes = "'\"`";

struct Quantity {
  double value = 0;
  double scale = 1;  // The size of the number's unit in seconds or bytes, if it has such a unit.
  bool is_integer = false;
};

// Removes a leading number from `text` and returns it. The number may have a sign, a point, an
// exponent and group separators.
std::optional<Quantity> take_number(std::string_view& text);

// Skips what parts a label from its number in a printed tuple: the `',` of `('loss =', 0.3)`.
void skip_end_of_label(std::string_view& text);

// Skips a leading wrapper such as `tensor(` or `np.float32(`, and returns whether there was one.
bool skip_wrapper(std::string_view& text);

// Removes a leading value from `text` and returns it. Examples are `0.3`, `'1e-05'`, `tensor(0.3)`,
// `[77.]`, `98/100`, `98%`, `1.2k`, `12ms`, `1:04:11`, `1m30s` and `nan`.
std::optional<Quantity> take_value(std::string_view& text);
std::optional<double> leading_value(std::string_view text);

// Checks whether one of the two numbers is the other rounded to fewer decimals.
bool is_rounding_of(double one, double other);

}  // namespace assay
