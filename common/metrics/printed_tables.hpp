#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/line.hpp"
#include "common/metrics/table_cells.hpp"

namespace assay {

// Reads the rows of tables whose columns are named in a header line. Other lines may stand between
// the header and the rows.
class TableReader {
 public:
  // `names` and `step_words` must outlive the reader. `step_words` are as for find_steps().
  TableReader(const Strings& names, const Strings& step_words)
      : names_(names), step_words_(step_words) {}

  // Adds what tables say about a line whose own values and counters have been found. Only a line
  // that `may_head` a table is tried as a header.
  void take(Line& line, bool may_head);

 private:
  struct Row {
    std::vector<Mention> values;
    std::vector<StepMention> steps;
    std::string_view header;
  };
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

  std::vector<Mention> read_across(std::string_view line, bool has_name);
  Row read(std::string_view line, bool has_name);
  void read_section(Line& line);
  std::string_view without_prefix(std::string_view line);
  void take_header(std::string_view line);
  Row read_as_row(std::string_view line) const;
  static bool is_out_of_turn(const Table& table, std::span<const Cell> cells);
  static Row read_row(const Table& table, std::span<const Cell> cells);

  const Strings& names_;
  const Strings& step_words_;
  std::deque<Table> tables_;  // The latest table comes first.
  std::string across_;        // The latest line that had bars and no number.
  // A block of `| name | value |` rows may have a heading, such as `rollout/`.
  std::string section_;
  std::string blanked_;
};

}  // namespace assay
