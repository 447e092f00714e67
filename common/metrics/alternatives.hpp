#pragma once

#include "common/metrics/series_advice.hpp"

// The ways in which a study could read one name from a log.
namespace assay {

struct Alternative {
  struct Steps {
    ReadingRule setting;
    double first = 0;
    double last = 0;
  };

  std::string kind;  // A description such as "validation" or "validation, every line".
  ReadingRule rule;
  ReadingRule setting;      // The shortest setting that comes to the same as `rule`.
  std::vector<Hit> hits;    // There is at least one, and each has its line.
  bool is_partial = false;  // The hits are from only a part of the log.
  bool is_chosen = false;
  std::vector<Steps> steps;  // Other steps for the chosen lines.
};

// Returns what `rule` reads, if anything, and then the alternatives to it, the likeliest first. No
// two read the same values. The output must have been read to its end.
std::vector<Alternative> find_alternatives(const SeriesAdviser& adviser, const ReadingRule& rule);

}  // namespace assay
