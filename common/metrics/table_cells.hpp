#pragma once

#include "common/metrics/printed_values.hpp"

// Cuts a line of a printed table into cells.
namespace assay {

struct Cell {
  std::size_t position = 0;
  std::string_view text;
};

std::vector<Cell> cells_between_bars(std::string_view line);

// Splits a line at bars, or else at tabs and wide gaps. Returns no cells if it has none of those.
std::vector<Cell> spaced_cells(std::string_view line);

// Splits a line at commas, or else at single blanks.
std::vector<Cell> loose_cells(std::string_view line);

// Splits cells that hold several numbers, since wide values may leave only one space between them.
std::vector<Cell> with_numbers_apart(const std::vector<Cell>& cells);

// Returns a cell for each of the header's names, if bars part the header and the row into the same
// groups. A group that has another number of cells than of names gives empty cells.
std::vector<Cell> cells_by_group(std::string_view header, std::string_view line);

// Returns the cells of a line that could be a table's header, and no cells for any other line.
std::vector<Cell> header_cells(std::string_view line);

// Returns the cell's value. Only a mark such as `%` or `*`, or a spread, may follow the value.
std::optional<Quantity> value_in(std::string_view cell);

}  // namespace assay
