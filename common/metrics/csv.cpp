#include "common/metrics/csv.hpp"

namespace assay {

namespace {

bool is_formula(std::string_view text) {
  const std::string_view visible = trim(text);
  return !visible.empty() && is_one_of(visible[0], "=+-@");
}

}  // namespace

std::string csv_cell(const Value& value) {
  if (value.is_null()) return "";
  std::string text = to_text(value);
  if (value.number()) return text;
  if (is_formula(text)) text.insert(0, "'");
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

Strings raw_csv_cells(std::string_view line, char separator) {
  Strings cells(1);
  bool in_quotes = false;
  for (const char c : line) {
    if (c == '"' && (in_quotes || trim(cells.back()).empty() || cells.back().ends_with('"')))
      in_quotes = !in_quotes;
    if (c == separator && !in_quotes) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

std::string csv_text(std::string_view cell) {
  cell = trim(cell);
  const bool is_quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  if (is_quoted) cell = trim(cell.substr(1, cell.size() - 2));
  if (cell.starts_with('\'') && is_formula(cell.substr(1))) cell.remove_prefix(1);
  std::string text;
  for (std::size_t at = 0; at < cell.size(); at += is_quoted && cell[at] == '"' ? 2 : 1)
    text += cell[at];
  return text;
}

}  // namespace assay
