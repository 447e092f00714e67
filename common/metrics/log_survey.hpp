#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/output_scanner.hpp"

// What a log holds, for a user who has yet to name a metric or has named the wrong one.
namespace assay {

inline constexpr std::size_t kMostSurveyedNames = 200;

struct SeriesListing {
  std::string name;
  std::string kind;  // Such as "validation".
  std::string line;  // The first.
  std::string
      step;  // The word or the kind of counter that measures it. Empty if reports are counted.
  std::int64_t points = 0;
  bool is_chosen = false;
  Split split = Split::Unstated;  // By its name or its lines.
  std::int64_t preference = 0;
  std::string selector;  // Text for `metrics.lines`, if the name has other series and any will do.
};

// Every series of the names that the scanner has looked for.
std::vector<SeriesListing> list_series(const OutputScanner& scanner);

// The same for every name in `output` but those in `except`, and the words for steps.
std::vector<SeriesListing> survey_log(std::string_view output, const Strings& except = {});

}  // namespace assay
