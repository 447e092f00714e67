#include "common/metrics/csv.hpp"

#include "common/metrics/printed_numbers.hpp"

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

std::optional<double> csv_number(std::string_view cell, char separator) {
  cell = trim(cell);
  if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"')
    cell = trim(cell.substr(1, cell.size() - 2));
  if (cell.empty()) return std::nullopt;
  if (const auto number = parse_float(cell)) return number;
  if (cell.ends_with('%') || cell.ends_with(')')) return leading_value(cell);

  // A spreadsheet's: 0,5 and 1.234,5 where commas do not part the cells, else 1,234.5.
  const auto comma = cell.rfind(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const bool could_group = separator == ',' && cell.size() - comma == 4 && !cell.starts_with("0,");
  const bool is_decimal = !could_group && !contains(cell.substr(comma), ".");
  std::string plain(cell);
  std::erase(plain, is_decimal ? '.' : ',');
  std::ranges::replace(plain, ',', '.');
  return parse_float(plain);
}

}  // namespace assay
