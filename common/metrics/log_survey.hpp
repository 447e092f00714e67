#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/output_reader.hpp"

// What a log holds, for a user who has yet to name a metric or has named the wrong one.
namespace assay {

inline constexpr std::size_t kMostSurveyedNames = 200;

struct SeriesListing {
  std::string name;
  std::string kind;  // A description such as "validation".
  std::string line;  // The series' last line.
  std::string step;  // The rule's step, or empty text if reports are counted.
  std::int64_t points = 0;
  bool is_chosen = false;
  Split split = Split::Unstated;  // The split that the series' name or its lines give.
  std::int64_t preference = 0;
  std::vector<double> values;  // The values as they were printed.
  bool is_of_batches = false;
  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
};

// Lists the likeliest series, with their steps, for every name in `output` that is not in `except`.
std::vector<SeriesListing> survey_log(std::string_view output, const Strings& except = {});

}  // namespace assay
