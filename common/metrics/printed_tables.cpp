#include "common/metrics/printed_tables.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr std::size_t kMostTables = 4;
constexpr std::size_t kLongestName = 200;
constexpr std::size_t kLongestRow = 4096;

bool holds_any(std::string_view line, const Strings& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return contains(line, name); });
}

// A progress bar may follow a row, as in `37  640: 100%|███| 12/12`.
std::string_view without_bar(std::string_view line) {
  std::size_t bar = line.find("%|");
  if (bar == std::string_view::npos) bar = line.find("% ━");
  if (bar == std::string_view::npos) bar = line.find("% ─");
  return bar == std::string_view::npos ? line : line.substr(0, std::min(bar, line.rfind(':', bar)));
}

// `separator_size` gives the size of the separator that a text starts with, or 0.
template <class Measure>
std::vector<Cell> split_cells(std::string_view line, bool keeps_empty,
                              const Measure& separator_size) {
  std::vector<Cell> cells;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    const std::size_t size = at == line.size() ? 1 : separator_size(line.substr(at));
    if (size == 0) continue;
    const std::string_view text = trim(line.substr(start, at - start));
    const bool is_inner = start > 0 && at < line.size();
    if (!text.empty()) cells.push_back({static_cast<std::size_t>(text.data() - line.data()), text});
    if (text.empty() && keeps_empty && is_inner) cells.push_back({start, text});
    at += size - 1;
    start = at + 1;
  }
  return cells;
}

// Bars part cells more surely than tabs or wide gaps do, and those more surely than commas or
// spaces.
std::vector<Cell> cells_of(std::string_view line, bool& is_loose) {
  line = without_bar(line);
  is_loose = false;
  auto cells = split_cells(line, true, length_of_bar);
  if (cells.size() > 1) return cells;
  cells = split_cells(line, false, [](std::string_view rest) -> std::size_t {
    return rest[0] == '\t' || rest.starts_with("  ") ? 1 : 0;
  });
  if (cells.size() > 1) return cells;
  is_loose = true;
  const char separator = contains(line, ",") ? ',' : ' ';
  return split_cells(line, separator == ',', [&](std::string_view rest) -> std::size_t {
    return rest[0] == separator ? 1 : 0;
  });
}

// The whole cell must be the value, but for a mark such as `%` or `*`, or a spread.
std::optional<Quantity> value_in(std::string_view cell) {
  const auto value = take_value(cell);
  skip_all(cell, " %*");
  const bool is_whole =
      cell.empty() || cell.starts_with("±") || cell.starts_with("+/-") || cell.starts_with('(');
  return is_whole ? value : std::nullopt;
}

// Wide values may leave only one space between a row's cells.
std::vector<Cell> with_numbers_apart(const std::vector<Cell>& cells) {
  std::vector<Cell> apart;
  for (const Cell& cell : cells) {
    auto parts = split_cells(cell.text, false, [](std::string_view rest) -> std::size_t {
      return rest[0] == ' ' ? 1 : 0;
    });
    const auto is_value = [](const Cell& part) { return value_in(part.text).has_value(); };
    if (parts.empty() || value_in(cell.text) || !is_value(parts.back()) ||
        !std::all_of(parts.begin() + 1, parts.end(), is_value))
      parts = {{0, cell.text}};
    for (const Cell& part : parts) apart.push_back({cell.position + part.position, part.text});
  }
  return apart;
}

// Ultralytics writes `Box(P  R  mAP50  mAP50-95)`.
std::string_view without_open_brackets(std::string_view name) {
  if (name.ends_with(')') && !contains(name, "(")) name.remove_suffix(1);
  return name;
}

}  // namespace

std::vector<Cell> header_cells(std::string_view line) {
  bool is_loose = false;
  std::vector<Cell> cells = cells_of(line, is_loose);
  const auto is_name = [](const Cell& cell) {
    const std::string_view text = cell.text;
    return text.empty() || text == "#" ||
           (text.size() <= kLongestName && std::ranges::any_of(text, is_letter) &&
            !value_in(text) && find_any_values(text).empty() && !contains(text, "=") &&
            !contains(text, "━"));
  };
  const auto names =
      std::ranges::count_if(cells, [](const Cell& cell) { return !cell.text.empty(); });
  // With only single spaces, it takes a step word or a name like `val_loss` to tell it from prose.
  const bool is_sentence = is_loose && !cells.empty() &&
                           find_counter_word(cells.front().text) == nullptr &&
                           !contains(line, ",") && !contains(line, "_");
  if (names < 2 || is_sentence || !std::ranges::all_of(cells, is_name)) return {};
  for (Cell& cell : cells) cell.text = without_open_brackets(cell.text);
  return cells;
}

TableReader::TableReader(const Strings& names, std::string step_word)
    : names_(names), step_word_(std::move(step_word)) {}

// Most lines are ruled out here, without being cut into cells.
bool TableReader::could_be_header(std::string_view line) const {
  if (!tables_.empty()) return true;
  const std::string_view text = trim(line.substr(length_of_bar(line)));
  const std::string_view first(text.begin(), std::ranges::find_if_not(text, is_word_char));
  return (next_possible_counter_word(text.substr(0, 3), 0) == 0 &&
          find_counter_word(first) != nullptr) ||
         holds_any(line, names_);
}

void TableReader::take_header(std::string_view line) {
  Table table{std::string(line)};
  for (const auto& [position, text] : header_cells(line)) {
    Column& column = table.columns.emplace_back(Column{position, position + text.size()});
    const auto name = std::ranges::find(names_, text);
    if (name != names_.end()) column.name = &*name;
    const CounterWord* word = step_word_.empty() ? find_counter_word(text) : nullptr;
    if (word != nullptr) column.step = {.counter = word->counter, .word = word};
    if (!step_word_.empty() && equal_ignoring_case(text, step_word_)) column.step.emplace();
  }
  if (table.columns.empty()) return;
  // Rows of this width are the new table's from now on, even if nothing in it is wanted.
  std::erase_if(tables_,
                [&](const Table& old) { return old.columns.size() == table.columns.size(); });
  const auto is_wanted = [](const Column& column) { return column.name != nullptr || column.step; };
  if (std::ranges::any_of(table.columns, is_wanted)) tables_.push_front(std::move(table));
  if (tables_.size() > kMostTables) tables_.pop_back();
}

TableReader::Row TableReader::read(std::string_view line) {
  if (line.size() > kLongestRow || !could_be_header(line)) return {};
  // Prose is neither a row nor a header, unless it has a wanted name or starts with a number.
  const std::string_view text = trim(line);
  const bool has_columns = contains(text, "  ") || contains(text, "\t") || contains(text, "|") ||
                           contains(text, "│") || contains(text, "┃");
  if (!tables_.empty() && (has_columns || is_digit(char_at(text, 0)))) {
    bool is_loose = false;
    const std::vector<Cell> cells = with_numbers_apart(cells_of(line, is_loose));
    for (const bool allows_gaps : {false, true}) {
      for (const Table& table : tables_) {
        const std::size_t width = table.columns.size();
        const bool has_gaps = !is_loose && cells.size() < width && 2 * cells.size() > width;
        if (allows_gaps ? !has_gaps : cells.size() != width) continue;
        if (Row row = read_row(table, cells); !row.header.empty()) return row;
      }
    }
  }
  if (has_columns || tables_.empty() || holds_any(line, names_)) take_header(line);
  return {};
}

TableReader::Row TableReader::read_row(const Table& table, const std::vector<Cell>& cells) {
  Row row{.header = table.header};
  std::size_t numbers = 0;
  auto column = table.columns.begin();
  for (const auto& [position, text] : cells) {
    const std::size_t end = position + text.size();
    // Where cells are missing, the others must stand below their names.
    if (cells.size() < table.columns.size()) {
      while (column != table.columns.end() && column->end <= position) ++column;
      if (column == table.columns.end() || column->begin >= end) return {};
    }
    const auto value = value_in(text);
    if (!value && !find_any_values(text).empty()) return {};
    numbers += value ? 1 : 0;
    if (value && column->name != nullptr)
      row.values.push_back({position, end, *column->name, *value});
    // The step of `3/10` is 3.
    std::string_view rest = text;
    if (const auto step = column->step ? take_number(rest) : std::nullopt;
        step && std::isfinite(step->value)) {
      StepMention& mention = row.steps.emplace_back(*column->step);
      mention.position = position;
      mention.end = end;
      mention.value = step->value;
    } else if (column->step && !text.empty()) {
      return {};
    }
    ++column;
  }
  return 2 * numbers >= cells.size() ? row : Row();
}

}  // namespace assay
