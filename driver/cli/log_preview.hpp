#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/metrics/alternatives.hpp"
#include "common/metrics/log_survey.hpp"

namespace assay::cli {

// One way to read one of the study's metrics.
struct ReadSeries {
  std::string name;
  Alternative way;
  std::int64_t points = 0;
};

// What Assay would read from a trial that printed the contents of a saved log.
struct LogPreview {
  std::string path;
  std::map<std::string, Curve> curves;
  std::vector<ReadSeries> series;  // The series of the study's own metrics.
  std::vector<SeriesListing> others;
  bool is_surveyed_whole = true;  // If false, `others` comes only from the start of the log.
  Strings warnings;
};

// `choices` are the series that the study has pinned. Throws UsageError.
LogPreview preview_log(const std::string& path, const MetricsSpec& metrics,
                       const std::vector<SeriesChoice>& choices);

std::string log_text(const LogPreview& preview);
Map log_json(const LogPreview& preview);

// Throws UsageError if the path given to `--log` is missing or is a folder.
void check_log_path(const std::string& path);

}  // namespace assay::cli
