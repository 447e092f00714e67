#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "common/base/text.hpp"
#include "common/space/value.hpp"

namespace assay {

// `@assay {"step": 3, "val": {"loss": 0.2}}`, with nested keys joined by `/`.
struct StructuredLine {
  std::optional<double> step;
  std::vector<std::pair<std::string, double>> values;
};

// What follows `@assay` in the line, or nothing if it is not such a line.
std::optional<std::string_view> structured_part(std::string_view line);

// JSON as programs write it, with NaN and infinities bare.
std::optional<Value> parse_printed_json(std::string_view json);

// The step is under the first of `step_keys` that is there. Nothing if the document is not an
// object, or its step is not finite.
std::optional<StructuredLine> to_structured(const Value& document, const Strings& step_keys);

}  // namespace assay
