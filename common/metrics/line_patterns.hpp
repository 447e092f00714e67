#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"

// Writes RE2 patterns for lines in which the scanner finds a name but not its value. The name is in
// [begin, end).
namespace assay {

// Returns a pattern for each of the first few numbers beside the name, the likeliest first.
Strings patterns_near(std::string_view line, std::size_t begin, std::size_t end);

// Returns a pattern for the name's column in the rows below, or empty text if the line is no
// header.
std::string pattern_of_column(std::string_view line, std::size_t begin, std::size_t end);

}  // namespace assay
