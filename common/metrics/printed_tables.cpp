#include "common/metrics/printed_tables.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/line_text.hpp"
#include "common/metrics/printed_lists.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostTables = 4;
constexpr std::size_t kLongestName = 200;
constexpr std::size_t kLongestRow = 4096;

// A progress meter may follow a row, as in `37  640: 100%|███| 12/12`.
std::string_view without_bar(std::string_view line) {
  const std::size_t sign = line.find('%');
  if (sign == std::string_view::npos || !is_meter(line.substr(sign))) return line;
  return line.substr(0, std::min(sign, line.rfind(':', sign)));
}

// Which empty cells count. A row that is drawn with bars has none outside them.
enum class Empties { None, Inner, All };

// `separator_size` gives the size of the separator that a text starts with, or 0.
template <class Measure>
std::vector<Cell> split_cells(std::string_view line, Empties empties,
                              const Measure& separator_size) {
  std::vector<Cell> cells;
  cells.reserve(8);
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    const std::size_t size = at == line.size() ? 1 : separator_size(line.substr(at));
    if (size == 0) continue;
    const std::string_view text = trim(line.substr(start, at - start));
    if (!text.empty()) {
      cells.push_back({static_cast<std::size_t>(text.data() - line.data()), text});
    } else if (empties > (start > 0 && at < line.size() ? Empties::None : Empties::Inner)) {
      cells.push_back({start, text});
    }
    at += size - 1;
    start = at + 1;
  }
  return cells;
}

// Splits a line at bars, or else at tabs and wide gaps. Returns no cells if it has none of those.
std::vector<Cell> spaced_cells(std::string_view line) {
  auto cells = split_cells(line, Empties::Inner, length_of_bar);
  // Bars may also stand only between groups of columns.
  if (cells.size() > 1 && !contains(cells[0].text, "  ")) return cells;
  cells = split_cells(line, Empties::None, [](std::string_view rest) -> std::size_t {
    // YOLOv5's longest heading leaves only one blank before it.
    if (rest[0] != ' ') return rest[0] == '\t' ? 1 : length_of_bar(rest);
    const char next = char_at(rest, 1);
    return next == ' ' || (next == 'm' && rest.starts_with(" mAP@")) ? 1 : 0;
  });
  return cells.size() > 1 ? cells : std::vector<Cell>();
}

// Splits a line at commas, or else at single blanks.
std::vector<Cell> loose_cells(std::string_view line) {
  // Columns may be grouped as tuples, as in `epoch (ndcg, hr) (ndcg, hr)`.
  const std::string_view separators = contains(line, ") (") ? " ,()"
                                      : contains(line, ",") ? ","
                                                            : " ";
  return split_cells(
      line, separators == "," ? Empties::All : Empties::None,
      [&](std::string_view rest) -> std::size_t { return is_one_of(rest[0], separators); });
}

// Returns the cell's value. Only a mark such as `%` or `*`, or a spread, may follow the value.
std::optional<Quantity> value_in(std::string_view cell) {
  if (const auto list = contains(cell, "[") ? list_at(cell, 0) : std::vector<Mention>();
      !list.empty())
    return list[0].quantity;
  const auto value = take_value(cell);
  skip_all(cell, " %*`");
  const bool is_whole =
      cell.empty() || cell.starts_with("±") || cell.starts_with("+/-") || cell.starts_with('(');
  return is_whole ? value : std::nullopt;
}

// Splits cells that hold several numbers, since wide values may leave only one space between them.
std::vector<Cell> with_numbers_apart(const std::vector<Cell>& cells) {
  std::vector<Cell> apart;
  apart.reserve(cells.size());
  for (const Cell& cell : cells) {
    // A padded number may leave a wide gap before its unit.
    if (!apart.empty() && is_among(cell.text, "s ms sec %") && value_in(apart.back().text))
      continue;
    if (!contains(cell.text, " ")) {
      apart.push_back(cell);
      continue;
    }
    auto parts = split_cells(cell.text, Empties::None, [](std::string_view rest) -> std::size_t {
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

// Returns a cell for each of the header's names, if bars part the header and the row into the same
// groups. A group that has another number of cells than of names gives empty cells.
std::vector<Cell> cells_by_group(std::string_view header, std::string_view line) {
  const auto wide_gap = [](std::string_view rest) -> std::size_t { return rest.starts_with("  "); };
  const std::vector<Cell> headings = split_cells(header, Empties::Inner, length_of_bar);
  const std::vector<Cell> groups = split_cells(line, Empties::Inner, length_of_bar);
  std::vector<Cell> cells;
  for (std::size_t index = 0; groups.size() == headings.size() && index < groups.size(); ++index) {
    const std::size_t width = split_cells(headings[index].text, Empties::None, wide_gap).size();
    std::vector<Cell> own =
        with_numbers_apart(split_cells(groups[index].text, Empties::None, wide_gap));
    if (own.size() != width) own.assign(width, Cell());
    for (const Cell& cell : own)
      cells.push_back({groups[index].position + cell.position, cell.text});
  }
  return cells;
}

// Ultralytics writes `Box(P  R  mAP50  mAP50-95)`.
std::string_view without_open_brackets(std::string_view name) {
  if (name.ends_with(')') && !contains(name, "(")) name.remove_suffix(1);
  return name;
}

}  // namespace

std::vector<Cell> header_cells(std::string_view line) {
  std::vector<Cell> cells = spaced_cells(without_bar(line));
  const bool is_loose = cells.empty();
  if (is_loose) cells = loose_cells(without_bar(line));
  const auto is_name = [](const Cell& cell) {
    const std::string_view text = cell.text;
    return text.empty() || text == "#" ||
           (text.size() <= kLongestName && std::ranges::any_of(text, is_letter) &&
            !contains(text, "=") && !contains(text, "━") && !value_in(text) &&
            find_any_values(text).empty());
  };
  const auto names =
      std::ranges::count_if(cells, [](const Cell& cell) { return !cell.text.empty(); });
  // With only single spaces, a header needs a step word or a name like `val_loss` to differ from
  // prose.
  const bool is_sentence = is_loose && !cells.empty() &&
                           find_counter_word(cells.front().text) == nullptr &&
                           !contains(line, ",") && !contains(line, "_");
  if (names < 2 || is_sentence || !std::ranges::all_of(cells, is_name)) return {};
  for (Cell& cell : cells) cell.text = without_open_brackets(cell.text);
  return cells;
}

// Most lines are ruled out here, without being cut into cells.
bool TableReader::could_be_header(std::string_view line) const {
  if (!tables_.empty()) return true;
  for (std::size_t at = 0; (at = next_possible_counter_word(line, at)) < line.size(); ++at) {
    const std::string_view rest = line.substr(at);
    if (find_counter_word({rest.begin(), std::ranges::find_if_not(rest, is_word_char)}) == nullptr)
      continue;
    const std::string_view before = message_of(line.substr(0, at));
    return before.size() == length_of_bar(before);
  }
  return false;
}

bool TableReader::ignores(std::string_view line, bool has_counters) const {
  skip_all(line, kBlanks);
  // A line with a counter is no header, and is a row of a block only if a bar closes it.
  if (has_counters && is_word_char(trim(line).back())) return tables_.empty();
  return tables_.empty() && !contains(line, "|") && length_of_bar(line) == 0;
}

void TableReader::take_header(std::string_view line) {
  Table table{std::string(line)};
  for (const auto& [position, text] : header_cells(line)) {
    Column& column = table.columns.emplace_back(Column{position, position + text.size()});
    auto name = std::ranges::find(names_, text);
    // Ultralytics' `Box(P` is the column `P`.
    if (name == names_.end() && !contains(text, ")"))
      name = std::ranges::find(names_, text.substr(text.find('(') + 1));
    if (name != names_.end()) column.name = &*name;
    if (const KnownWord* known = find_counter_word(text))
      column.step = {.word = known->word, .known = known};
    for (const std::string& word : step_words_) {
      if (equal_ignoring_case(text, word)) column.step = {.word = word};
    }
  }
  if (table.columns.empty()) return;
  // Later rows of this width belong to the new table, even if none of its columns is wanted.
  std::erase_if(tables_,
                [&](const Table& old) { return old.columns.size() == table.columns.size(); });
  const auto is_wanted = [](const Column& column) { return column.name != nullptr || column.step; };
  if (std::ranges::any_of(table.columns, is_wanted)) tables_.push_front(std::move(table));
  if (tables_.size() > kMostTables) tables_.pop_back();
}

std::vector<Mention> TableReader::read_across(std::string_view line, bool has_name) {
  if (line.size() > kLongestRow || !contains(line, "|")) return {};
  const auto has_number_after = [&](std::size_t bar) {
    const std::string_view cell = trim(line.substr(bar + 1, line.find('|', bar + 1) - bar - 1));
    return (!is_word_char(char_at(cell, 0)) || is_digit(cell[0]) || cell == "nan") &&
           value_in(cell);
  };
  std::size_t bar = line.find('|');
  while (bar < line.size() && !has_number_after(bar)) bar = line.find('|', bar + 1);
  if (bar >= line.size()) across_ = line;
  if (bar >= line.size() || !has_name) return {};
  const std::vector<Cell> headings = split_cells(message_of(across_), Empties::None, length_of_bar);
  const std::vector<Cell> cells = split_cells(without_prefix(line), Empties::None, length_of_bar);
  const auto is_value = [](const Cell& cell) { return value_in(cell.text).has_value(); };
  // The label may spell the name out, as in `mean rank (MR)`.
  const auto name = std::ranges::find_if(names_, [&](const std::string& one) {
    return cells.size() > 2 && (cells[0].text == one || cells[0].text.ends_with(" (" + one + ")"));
  });
  std::vector<Mention> values;
  for (std::size_t index = 1; name != names_.end() && index < cells.size(); ++index) {
    const auto& [position, text] = cells[index];
    const std::size_t from_end = cells.size() - index;
    if (from_end <= headings.size() && is_value(cells[index]))
      values.push_back({.position = cells[0].position,
                        .end = position + text.size(),
                        .name = *name,
                        .quantity = *value_in(text),
                        .remark = std::string(headings[headings.size() - from_end].text),
                        .name_end = cells[0].position + cells[0].text.size(),
                        .begin = position});
  }
  return values;
}

std::string_view TableReader::without_prefix(std::string_view line) {
  const std::size_t size = length_of_prefix(line);
  return size == 0 ? line : blanked_.assign(size, ' ').append(line.substr(size));
}

TableReader::Row TableReader::read(std::string_view line, bool has_name) {
  if (line.size() > kLongestRow || !(has_name || could_be_header(line))) return {};
  line = without_prefix(line);
  // Prose is neither a row nor a header, unless it has a wanted name or starts with a number.
  const std::string_view text = trim(line);
  const bool has_columns = contains(text, "  ") || contains(text, "\t") || contains(text, "|") ||
                           contains(text, "│") || contains(text, "┃");
  if (!tables_.empty() && (has_columns || is_digit(char_at(text, 0)))) {
    if (Row row = read_as_row(line); !row.header.empty()) return row;
  }
  if (!has_columns && !tables_.empty() && !has_name) return {};
  take_header(line);
  // A `#` in front may name a column, or only mark the header as a comment.
  if (const std::size_t mark = line.find_first_not_of(' '); char_at(line, mark) == '#')
    take_header(std::string(mark + 1, ' ').append(line.substr(mark + 1)));
  return {};
}

// A table that has a column for each cell is preferred to one that the line fits only loosely.
TableReader::Row TableReader::read_as_row(std::string_view line) const {
  const std::vector<Cell> spaced = spaced_cells(without_bar(line));
  const std::vector<Cell> cells =
      with_numbers_apart(spaced.empty() ? loose_cells(without_bar(line)) : spaced);
  for (const Table& table : tables_) {
    // A first column of labels often has no name.
    const bool has_label = cells.size() == table.columns.size() + 1 && !value_in(cells[0].text) &&
                           cells[0].position + cells[0].text.size() <= table.columns[0].begin;
    if (!has_label && cells.size() != table.columns.size()) continue;
    if (Row row = read_row(table, std::span(cells).last(table.columns.size())); !row.header.empty())
      return row;
  }
  if (spaced.empty()) return {};
  for (const Table& table : tables_) {
    const std::size_t width = table.columns.size();
    const std::vector<Cell> grouped = cells_by_group(table.header, line);
    // If the bars do not line up, a cell may stand below the name of another column.
    const bool is_shifted = grouped.size() == width && line.find('|') != table.header.find('|');
    Row row;
    if (!is_shifted && cells.size() <= width + 1 && 2 * cells.size() > width)
      row = read_row(table, cells);
    if (row.header.empty() && grouped.size() == width) row = read_row(table, grouped);
    if (!row.header.empty()) return row;
  }
  return {};
}

TableReader::Row TableReader::read_row(const Table& table, std::span<const Cell> cells) {
  Row row{.header = table.header};
  std::ptrdiff_t numbers = 0;
  auto column = table.columns.begin();
  for (const auto& [position, text] : cells) {
    const std::size_t end = position + text.size();
    // Where cells are missing or the last has no name, the others must stand below their names.
    if (cells.size() != table.columns.size()) {
      if (column == table.columns.end() && cells.size() > table.columns.size()) break;
      while (column != table.columns.end() && column->end <= position) ++column;
      if (column == table.columns.end() || column->begin >= end) return {};
    }
    const auto value = value_in(text);
    if (!value && !find_any_values(text).empty()) return {};
    numbers += value ? 1 : 0;
    if (value && column->name != nullptr)
      row.values.push_back({.position = position,
                            .end = end,
                            .name = *column->name,
                            .quantity = *value,
                            .name_end = position,
                            .begin = position,
                            .is_of_list = !leading_value(text)});
    // The step of `3/10` is 3.
    std::string_view rest = text;
    if (const auto step = column->step ? take_number(rest) : std::nullopt;
        step && std::isfinite(step->value)) {
      StepMention& mention = row.steps.emplace_back(*column->step);
      mention.position = mention.begin = position;
      mention.end = end;
      mention.value = step->value;
    } else if (column->step && !text.empty()) {
      return {};
    }
    ++column;
  }
  const auto filled =
      std::ranges::count_if(cells, [](const Cell& cell) { return !cell.text.empty(); });
  return numbers > 0 && 2 * numbers >= filled ? row : Row();
}

}  // namespace assay
