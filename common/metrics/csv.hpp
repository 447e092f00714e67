#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"
#include "common/space/value.hpp"

namespace assay {

// Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe.
// Null is an empty cell.
std::string csv_cell(const Value& value);

// With its newline.
std::string csv_row(const List& values);

// The cells of one line, still quoted.
Strings raw_csv_cells(std::string_view line, char separator = ',');

// What such a cell says: without its quotes, outer spaces, or the apostrophe of csv_cell().
std::string csv_text(std::string_view cell);

// The number in such a cell, also as a spreadsheet writes it.
std::optional<double> csv_number(std::string_view cell, char separator);

}  // namespace assay
