#include "common/metrics/printed_tables.hpp"

#include <algorithm>
#include <cmath>

#include "common/metrics/line_text.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostTables = 4;
constexpr std::size_t kLongestRow = 4096;

// This rules out most lines as headers, before a logger's prefix is looked for.
bool opens_with_counter_word(std::string_view line) {
  for (std::size_t at = 0; (at = next_possible_counter_word(line, at)) < line.size(); ++at) {
    const std::string_view rest = line.substr(at);
    if (find_counter_word({rest.begin(), std::ranges::find_if_not(rest, is_word_char)}) == nullptr)
      continue;
    const std::string_view before = message_of(line.substr(0, at));
    return before.size() == length_of_bar(before);
  }
  return false;
}

// The two bars in the prefix that loguru gives every line are no table's.
bool has_bars_of_table(std::string_view line) {
  constexpr std::size_t kFirst = 24;
  constexpr std::size_t kSecond = 35;
  const bool has_prefix = char_at(line, kFirst) == '|' && char_at(line, kSecond) == '|' &&
                          is_digit(line[0]) && is_letter(line[kFirst + 2]);
  return contains(line.substr(has_prefix ? kSecond + 1 : 0), "|");
}

}  // namespace

void TableReader::take(Line& line, bool may_head) {
  const std::string_view text = line.text;
  if (text.size() > kLongestRow) return;
  const bool has_bars = has_bars_of_table(text);
  // A line with a counter is no header.
  if (line.values.empty() && has_bars && (line.has_name || line.counters.empty()))
    line.values = read_across(text, line.has_name);
  if (line.values.empty() && (may_head || !tables_.empty())) {
    if (Row row = read(text, line.has_name); !row.header.empty())
      std::tie(line.header, line.counters, line.values) =
          std::tuple(row.header, std::move(row.steps), std::move(row.values));
  }
  if (!section_.empty() || (has_bars && trim(text).ends_with('|') && contains(text, "/")))
    read_section(line);
}

// Under the heading `| train/ |`, the row `| loss | 0.3 |` also gives `train/loss`.
void TableReader::read_section(Line& line) {
  const std::string_view row = message_of(line.text);
  const std::vector<Cell> cells = cells_between_bars(row);
  if (cells.empty() || length_of_bar(row) == 0) return section_.clear();
  const std::string_view label = cells[0].text;
  if (label.ends_with('/')) return void(section_ = label);
  for (Mention& mention : line.values) mention.remark += section_;
  const auto name = std::ranges::find(names_, section_ + std::string(label));
  if (section_.empty() || name == names_.end()) return;
  const auto start = static_cast<std::size_t>(label.data() - line.text.data());
  if (auto mention = value_after(line.text, start, start + label.size()))
    line.values.emplace_back(std::move(*mention)).name = *name;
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

// Returns the values in a row such as `loss | 0.5 | 0.6`, each with its column's heading as its
// remark.
std::vector<Mention> TableReader::read_across(std::string_view line, bool has_name) {
  const auto has_number_after = [&](std::size_t bar) {
    const std::string_view cell = trim(line.substr(bar + 1, line.find('|', bar + 1) - bar - 1));
    return (!is_word_char(char_at(cell, 0)) || is_digit(cell[0]) || cell == "nan") &&
           value_in(cell);
  };
  std::size_t bar = line.find('|');
  while (bar < line.size() && !has_number_after(bar)) bar = line.find('|', bar + 1);
  if (bar >= line.size()) across_ = line;
  if (bar >= line.size() || !has_name) return {};
  std::vector<Cell> headings = cells_between_bars(message_of(across_));
  std::vector<Cell> cells = cells_between_bars(without_prefix(line));
  for (auto* row : {&headings, &cells})
    std::erase_if(*row, [](const Cell& cell) { return cell.text.empty(); });
  // The label may spell the name out, as in `mean rank (MR)`.
  const auto name = std::ranges::find_if(names_, [&](const std::string& one) {
    return cells.size() > 2 && (cells[0].text == one || cells[0].text.ends_with(" (" + one + ")"));
  });
  std::vector<Mention> values;
  for (std::size_t index = 1; name != names_.end() && index < cells.size(); ++index) {
    const auto& [position, text] = cells[index];
    const std::size_t from_end = cells.size() - index;
    if (const auto value = value_in(text); value && from_end <= headings.size())
      values.push_back({.position = cells[0].position,
                        .end = position + text.size(),
                        .name = *name,
                        .quantity = *value,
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

// Returns an empty row unless the line belongs to a table that has a wanted column.
TableReader::Row TableReader::read(std::string_view line, bool has_name) {
  if (!has_name && tables_.empty() && !opens_with_counter_word(line)) return {};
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
  const std::vector<Cell> spaced = spaced_cells(line);
  const std::vector<Cell> cells = with_numbers_apart(spaced.empty() ? loose_cells(line) : spaced);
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

// Checks whether the row is lined up with the columns, but not each cell with the column of its own
// index. A column without a cell and a name that ran into its neighbour can cancel out.
bool TableReader::is_out_of_turn(const Table& table, std::span<const Cell> cells) {
  int below_own = 0;
  int below_others = 0;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::size_t end = cells[index].position + cells[index].text.size();
    if (std::ranges::binary_search(table.columns, end, {}, &Column::end))
      ++(end == table.columns[index].end ? below_own : below_others);
  }
  return below_others > std::max(2, below_own);
}

TableReader::Row TableReader::read_row(const Table& table, std::span<const Cell> cells) {
  const bool goes_by_place = cells.size() != table.columns.size() || is_out_of_turn(table, cells);
  Row row{.header = table.header};
  std::ptrdiff_t numbers = 0;
  auto column = table.columns.begin();
  for (const auto& [position, text] : cells) {
    const std::size_t end = position + text.size();
    // Where cells are missing or the last has no name, the others must stand below their names.
    if (goes_by_place) {
      if (column == table.columns.end() && cells.size() > table.columns.size()) break;
      while (column != table.columns.end() && column->end <= position) ++column;
      if (column == table.columns.end() || column->begin >= end) return {};
    }
    const auto value = value_in(text);
    if (!value && !find_any_values(text).empty()) return {};
    numbers += value ? 1 : 0;
    if (value && column->name != nullptr)
      row.values.emplace_back(unlabelled(*column->name, *value, position, end)).is_of_list =
          contains(text, "[") && !leading_value(text);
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
