#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/printed_steps.hpp"
#include "common/metrics/printed_values.hpp"

namespace assay {

struct Cell {
  std::size_t position = 0;
  std::string_view text;
};

// Returns the cells of a line that could be a table's header, and no cells for any other line.
std::vector<Cell> header_cells(std::string_view line);

// Reads the rows of tables whose columns are named in a header line. Other lines may stand between
// the header and the rows.
class TableReader {
 public:
  struct Row {
    std::vector<Mention> values;
    std::vector<StepMention> steps;
    std::string_view header;  // The text is valid until the reader's next call.
  };

  // `names` and `step_words` must outlive the reader. `step_words` are as for find_steps().
  TableReader(const Strings& names, const Strings& step_words)
      : names_(names), step_words_(step_words) {}

  // Checks quickly whether a line that heads no table can be skipped.
  bool ignores(std::string_view line, bool has_counters) const;
  // Returns an empty row unless the line belongs to a table that has a wanted column. `has_name` is
  // Line::has_name.
  Row read(std::string_view line, bool has_name);
  // Returns the values in a row such as `loss | 0.5 | 0.6`, each with its column's heading as its
  // remark.
  std::vector<Mention> read_across(std::string_view line, bool has_name);

 private:
  struct Column {
    std::size_t begin = 0;
    std::size_t end = 0;
    const std::string* name = nullptr;  // The name is null unless the column is wanted.
    std::optional<StepMention> step;  // `step` is set, without a value, if the column holds a step.
  };
  struct Table {
    std::string header;
    std::vector<Column> columns;
  };

  std::string_view without_prefix(std::string_view line);
  bool could_be_header(std::string_view line) const;
  void take_header(std::string_view line);
  Row read_as_row(std::string_view line) const;
  static Row read_row(const Table& table, std::span<const Cell> cells);

  const Strings& names_;
  const Strings& step_words_;
  std::deque<Table> tables_;  // The latest table comes first.
  std::string across_;        // The latest line that had bars and no number.
  std::string blanked_;
};

}  // namespace assay
