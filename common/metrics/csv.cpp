#include "common/metrics/csv.hpp"

namespace assay {

std::string csv_cell(const Value& value) {
  if (value.is_null()) return "";
  std::string text = to_text(value);
  if (value.number()) return text;
  const std::string_view visible = trim(text);
  if (!visible.empty() && is_one_of(visible[0], "=+-@")) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string csv_row(const List& values) {
  Strings cells;
  for (const Value& value : values) cells.push_back(csv_cell(value));
  return join(cells, ",") + "\n";
}

Strings raw_csv_cells(std::string_view line) {
  Strings cells(1);
  bool in_quotes = false;
  for (const char c : line) {
    if (c == '"') in_quotes = !in_quotes;
    if (c == ',' && !in_quotes) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

}  // namespace assay
