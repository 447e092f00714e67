#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"
#include "common/metrics/printed_numbers.hpp"

// The rules by which one line of ordinary output names numbers.
namespace assay {

struct Mention {
  std::size_t position = 0;  // The start of the name in the line, or of the cell in a table's row.
  std::size_t end = 0;       // The value ends here.
  std::string_view name;
  Quantity quantity;
  std::optional<double> bracketed;  // The second number of `0.31 (0.29)`.
  bool has_sign = false;  // `=`, `:`, `is` or a row's bar stands between the name and the value.
  std::string remark;  // Text between the name and the value, such as `(val)` or `on the test set`.
  std::size_t name_end = 0;
  std::size_t begin = 0;       // The value begins here.
  std::optional<double> step;  // The step that a pattern has captured.
  bool is_of_list = false;     // The value is one of several numbers in a row.
  bool is_result = false;      // It is a result on a progress bar that is new in this step.
};

// Returns a value in [begin, end) whose name stands elsewhere, as in a table's header.
inline Mention unlabelled(std::string_view name, Quantity quantity, std::size_t begin,
                          std::size_t end) {
  return {.position = begin,
          .end = end,
          .name = name,
          .quantity = quantity,
          .name_end = begin,
          .begin = begin};
}

// Checks whether the number before `after_number` is the percentage of a progress meter, as in
// `100%|███| 9/9` or `100% 9/9 [00:02`.
bool is_meter(std::string_view after_number);

// Returns the part of `name` that occurs verbatim in every line that has the name.
constexpr std::string_view first_word_of(std::string_view name) {
  return name.substr(0, name.find_first_of(" _", 1));
}

// Checks whether a byte starts a Chinese or Korean character, which takes three bytes in UTF-8.
constexpr bool is_ideograph(char c) {
  return static_cast<unsigned char>(c) >= 0xe4 && static_cast<unsigned char>(c) <= 0xed;
}

// Checks whether a name may begin at `position`, rather than being the end of a longer name.
bool starts_name(std::string_view line, std::size_t position);

// Returns where `name` first occurs in the line, unless it is part of a longer name there.
std::optional<std::size_t> find_whole_name(std::string_view line, std::string_view name);

// Returns the length in bytes of the vertical bar that `text` starts with, or 0.
constexpr std::size_t length_of_bar(std::string_view text) {
  const char first = char_at(text, 0);
  if (first != '\xe2') return first == '|' ? 1 : 0;
  return text.starts_with("│") || text.starts_with("┃") ? 3 : 0;
}

// Checks whether the line is a row that is drawn with bars, such as `| loss | 0.3 |`.
bool is_drawn_row(std::string_view line);

// Returns the value after the name in [start, end), as in `=0.3`, `: 0.3`, ` 0.3` or ` | 0.3 |`.
std::optional<Mention> value_after(std::string_view line, std::size_t start, std::size_t end);

// Returns each value of one of `names`, in order. The names must outlive the result.
std::vector<Mention> find_values(std::string_view line, const Strings& names);

// Returns the number that stands alone in `line`, if the line before it, `label`, gives its name.
std::vector<Mention> values_below(std::string_view label, std::string_view line,
                                  const Strings& names);

// Returns the values of all one-word names. An integer counts only after a sign such as `=`
// or `:`.
std::vector<Mention> find_any_values(std::string_view line);

}  // namespace assay
