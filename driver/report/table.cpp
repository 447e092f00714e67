#include "driver/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay {
namespace {

bool starts_character(char c) { return (c & 0xc0) != 0x80; }

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

}  // namespace

std::string format_table(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(printable(row[column])));
    }
  }
  std::string text;
  for (const Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      text.append(cell).append(widths[column] - width_of(cell) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string brief(const Value& value) {
  if (const auto* number = value.as<double>()) return fmt::format("{:.6g}", *number);
  return value.is_null() ? "-" : printable(to_text(value), 60);
}

std::string fit(std::string_view line, std::size_t width) {
  std::size_t size = 0;
  // A character that is not ASCII may take two columns.
  for (std::size_t used = 0; size < line.size(); ++size) {
    if (starts_character(line[size])) used += is_ascii(line[size]) ? 1 : 2;
    if (used > width) break;
  }
  return std::string(line.substr(0, size));
}

}  // namespace assay
