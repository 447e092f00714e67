#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/text.hpp"

// Matches the texts of a reading rule against lines. In such a text `#` stands for a number, a
// blank for any run of blanks, a leading `^` for the start of the line, and a trailing `$` for its
// end.
namespace assay {

// Checks whether the byte may be part of a word in any script.
constexpr bool is_in_token(char c) { return is_word_char(c) || !is_ascii(c); }

// Lines that differ only in their numbers and marks have the same hash.
constexpr std::uint64_t hash_of_letters(std::string_view text) {
  std::uint64_t hash = 1;
  for (const char c : text) hash = is_letter(c) ? 131 * hash + static_cast<unsigned>(c) : hash;
  return hash;
}

struct TextMatch {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view digits;  // The number that the last `#` matched.

  std::optional<double> number() const;
};

std::optional<TextMatch> find_text(std::string_view line, std::string_view text,
                                   std::size_t from = 0);

// Which numbers text_matching() keeps, rather than replacing them with `#`. A label is a small
// number, such as the 5 of `top 5`.
enum class Keeps { None, Labels, All };

// Returns a rule text that matches `stretch`, and similar stretches with other numbers.
std::string text_matching(std::string_view stretch, Keeps keeps = Keeps::None);

// Returns the length of the time, level and name that a logger has put in front of the line.
std::size_t length_of_prefix(std::string_view line);

// Returns the part of that prefix which is surely the logger's. The last word of `INFO - Test: `
// may as well open the message.
std::string_view logger_of(std::string_view line);

// Returns the line without that prefix, and without blanks at its ends.
std::string_view message_of(std::string_view line);

// Returns the length of the number that `#` would match at `at`, or 0.
std::size_t length_of_number(std::string_view line, std::size_t at);

}  // namespace assay
