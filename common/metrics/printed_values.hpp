#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"

// The rules by which one line of ordinary output names numbers.
namespace assay {

struct Mention {
  std::size_t position = 0;
  std::string_view name;  // Points into the line.
  double value = 0;
};

// The number that `text` starts with: `0.3`, `'1e-05'`, `tensor(0.3)`, `98/100`, `98%`, `nan`.
std::optional<double> leading_value(std::string_view text);

// Each `name=value` or `name: value` for one of `names`, in order.
std::vector<Mention> find_values(std::string_view line, const Strings& names);

// The same for any one-word name.
std::vector<Mention> find_any_values(std::string_view line);

// Each `word=3`, `Word 3/10` or `WORD [3]`, in order.
std::vector<Mention> find_steps(std::string_view line, std::string_view word);

// Whether the line holds a progress count that stands at nothing, such as `0/36`.
bool shows_empty_bar(std::string_view line);

}  // namespace assay
