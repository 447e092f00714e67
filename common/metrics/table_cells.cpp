#include "common/metrics/table_cells.hpp"

#include <algorithm>

#include "common/metrics/printed_lists.hpp"
#include "common/metrics/vocabulary.hpp"

namespace assay {
namespace {

constexpr std::size_t kLongestName = 200;

// Which empty cells count. A row that is drawn with bars has none outside them.
enum class Empties { None, Inner, All };

// A progress meter may follow a row, as in `37  640: 100%|███| 12/12`.
std::string_view without_bar(std::string_view line) {
  const std::size_t sign = line.find('%');
  if (sign == std::string_view::npos || !is_meter(line.substr(sign))) return line;
  return line.substr(0, std::min(sign, line.rfind(':', sign)));
}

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

std::vector<Cell> words_of(std::string_view cell) {
  return split_cells(cell, Empties::None,
                     [](std::string_view rest) -> std::size_t { return rest[0] == ' '; });
}

// Ultralytics writes `Box(P  R  mAP50  mAP50-95)`.
std::string_view without_open_brackets(std::string_view name) {
  if (name.ends_with(')') && !contains(name, "(")) name.remove_suffix(1);
  return name;
}

// Long names may leave only one blank between them, as in `force_rmse energy_rmse`.
std::vector<Cell> with_names_apart(const std::vector<Cell>& cells) {
  std::vector<Cell> apart;
  for (const Cell& cell : cells) {
    auto parts = words_of(cell.text);
    if (parts.empty() ||
        !std::ranges::all_of(parts, [](const Cell& part) { return contains(part.text, "_"); }))
      parts = {{0, cell.text}};
    for (const Cell& part : parts) apart.push_back({cell.position + part.position, part.text});
  }
  return apart;
}

}  // namespace

std::vector<Cell> cells_between_bars(std::string_view line) {
  return split_cells(line, Empties::Inner, length_of_bar);
}

std::vector<Cell> spaced_cells(std::string_view line) {
  line = without_bar(line);
  auto cells = cells_between_bars(line);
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

std::vector<Cell> loose_cells(std::string_view line) {
  line = without_bar(line);
  // Columns may be grouped as tuples, as in `epoch (ndcg, hr) (ndcg, hr)`.
  const std::string_view separators = contains(line, ") (") ? " ,()"
                                      : contains(line, ",") ? ","
                                                            : " ";
  return split_cells(
      line, separators == "," ? Empties::All : Empties::None,
      [&](std::string_view rest) -> std::size_t { return is_one_of(rest[0], separators); });
}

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
    auto parts = words_of(cell.text);
    const auto is_value = [](const Cell& part) { return value_in(part.text).has_value(); };
    if (parts.empty() || value_in(cell.text) || !is_value(parts.back()) ||
        !std::all_of(parts.begin() + 1, parts.end(), is_value))
      parts = {{0, cell.text}};
    for (const Cell& part : parts) apart.push_back({cell.position + part.position, part.text});
  }
  return apart;
}

std::vector<Cell> cells_by_group(std::string_view header, std::string_view line) {
  const auto wide_gap = [](std::string_view rest) -> std::size_t { return rest.starts_with("  "); };
  const std::vector<Cell> headings = cells_between_bars(header);
  const std::vector<Cell> groups = cells_between_bars(line);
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

std::vector<Cell> header_cells(std::string_view line) {
  std::vector<Cell> cells = spaced_cells(line);
  const bool is_loose = cells.empty();
  cells = is_loose ? loose_cells(line) : with_names_apart(cells);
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

}  // namespace assay
