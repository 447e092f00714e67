#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

// `@assay {"step": 3, "val": {"loss": 0.2}}`, with nested keys joined by `/`.
struct StructuredLine {
  std::optional<double> step;
  std::vector<std::pair<std::string, double>> values;
};

// What follows `@assay` in the line, or nothing if it is not such a line.
std::optional<std::string_view> structured_part(std::string_view line);

// The step is under `step_key` if there is one, else `step`, else `epoch`. Nothing if the text is
// not a JSON object.
std::optional<StructuredLine> parse_structured(std::string_view json, std::string_view step_key);

}  // namespace assay
