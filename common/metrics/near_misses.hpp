#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/pattern.hpp"

namespace assay {

// Remembers the lines that come closest to giving a value for a name that has none yet.
class NearMisses {
 public:
  explicit NearMisses(std::string name);

  void consider(std::string_view line);

  // Returns the closest lines and the setting that would read them, or empty text if no line came
  // close. `is_directed` says that `metrics.lines` or `metrics.patterns` has a setting for the
  // name.
  std::string advice(bool is_directed) const;

 private:
  struct Miss {
    int closeness = 0;
    std::string line;
    std::string form;       // The line's letters alone.
    std::size_t begin = 0;  // The text that resembles the name begins here.
    std::size_t end = 0;
  };

  void take_as_header(std::string_view line, std::size_t begin);
  void try_as_row(std::string_view line);
  std::string held_out_twin_of(const std::string& printed) const;
  std::string remedy(const Miss& miss) const;

  std::string name_;
  std::vector<std::string> parts_;  // The name's runs of letters and digits.
  std::vector<Miss> misses_;        // The closest miss comes first.
  // The name may head a column. The pattern for it is offered once it has matched a line below.
  std::string column_text_;
  std::optional<Pattern> column_;
  int headers_to_try_ = 20;  // Each costs the compiling of a pattern.
  int rows_to_try_ = 0;
  std::string row_;
};

}  // namespace assay
