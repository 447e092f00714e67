#include "common/metrics/structured_line.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "common/space/json.hpp"

namespace assay {
namespace {

constexpr std::string_view kMarker = "@assay";

// Python's json and C's printf write NaN and infinities bare, which JSON does not allow.
std::string with_non_finite_quoted(std::string_view json) {
  std::string mended;
  bool in_string = false;
  while (!json.empty()) {
    std::size_t size = in_string && json[0] == '\\' ? 2 : 1;
    if (json[0] == '"') in_string = !in_string;
    bool quote = false;
    if (!in_string && (json[0] == '-' || is_word_char(json[0]))) {
      size = std::min(json.find_first_of(" \t\r\n,:]}\""), json.size());
      quote = !std::isfinite(parse_float(json.substr(0, size)).value_or(0));
    }
    mended.append(quote ? 1 : 0, '"').append(json.substr(0, size)).append(quote ? 1 : 0, '"');
    json.remove_prefix(std::min(size, json.size()));
  }
  return mended;
}

void flatten(const Map& fields, const std::string& prefix, StructuredLine& line) {
  constexpr std::size_t kLongestName = 200;
  for (const auto& [key, value] : fields) {
    const std::string name = printable(prefix + key, kLongestName);
    const auto* text = value.as<std::string>();
    if (const auto* nested = value.as<Map>()) {
      flatten(*nested, name + "/", line);
    } else if (const auto number = text != nullptr ? parse_float(*text) : value.number()) {
      line.values.emplace_back(name, *number);
    }
  }
}

}  // namespace

std::optional<std::string_view> structured_part(std::string_view line) {
  const auto start = line.find(kMarker);
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(line.substr(start + kMarker.size()));
  return rest.starts_with('{') ? std::optional(rest) : std::nullopt;
}

std::optional<Value> parse_printed_json(std::string_view json) {
  return parse_json(with_non_finite_quoted(json));
}

std::optional<StructuredLine> to_structured(const Value& document, const Strings& step_keys) {
  if (document.as<Map>() == nullptr) return std::nullopt;
  StructuredLine line;
  flatten(*document.as<Map>(), "", line);
  for (const std::string& key : step_keys) {
    const auto found = std::ranges::find(line.values, key, &std::pair<std::string, double>::first);
    if (key.empty() || found == line.values.end()) continue;
    if (!std::isfinite(found->second)) return std::nullopt;
    line.step = found->second;
    line.values.erase(found);
    break;
  }
  return line;
}

}  // namespace assay
