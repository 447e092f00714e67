#pragma once

#include "common/metrics/pattern.hpp"
#include "common/metrics/printed_tables.hpp"
#include "common/metrics/terminal_text.hpp"

namespace assay {

struct Wanted {
  Strings names;
  std::vector<std::pair<std::string, Pattern>> patterns;
  Strings step_words;  // Known counter words need not be listed.
};

// Finds the values, the counters and the batch count in each line of one channel.
class LineParser {
 public:
  explicit LineParser(const Wanted& wanted);  // `wanted` must outlive the parser and its lines.

  // Overwrites `line`, so that its memory is used again.
  void parse(const Segment& segment, Line& line);

 private:
  const Wanted& wanted_;
  Strings first_words_;  // The first word of each wanted name.
  TableReader tables_;
  std::string label_;  // The line before, if it has a name and no value.
};

}  // namespace assay
