#include "common/command/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/random.hpp"
#include "common/model/layout.hpp"
#include "common/space/json.hpp"

namespace assay {
namespace {

// YAML refuses these as they are, or takes them for line breaks.
std::string quoted(const std::string& text) {
  const std::string json = to_json(text);
  std::string safe;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const auto byte = [&](std::size_t offset) -> unsigned {
      return at + offset < json.size() ? static_cast<unsigned char>(json[at + offset]) : 0;
    };
    const unsigned wide = (byte(0) & 0xf) << 12 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f);
    if (byte(0) == 0x7f) {
      safe += "\\u007f";
    } else if (byte(0) == 0xc2 && byte(1) < 0xa0) {
      safe += fmt::format("\\u{:04x}", byte(1));
      at += 1;
    } else if (byte(0) >> 4 == 0xe &&
               (wide == 0x2028 || wide == 0x2029 || wide == 0xfeff || wide >= 0xfffe)) {
      safe += fmt::format("\\u{:04x}", wide);
      at += 2;
    } else {
      safe += json[at];
    }
  }
  return safe;
}

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Strings input_placeholders(const CommandSpec& command) {
  Strings names;
  if (!command.config_file.empty()) names.emplace_back("config");
  for (const auto& [name, file] : command.datasets) names.push_back(name);
  return names;
}

std::string variable_for_input(std::string_view placeholder) {
  std::string name = "ASSAY_";
  for (const char c : placeholder)
    name += is_letter(c) ? static_cast<char>(to_lower(c) - 'a' + 'A') : is_digit(c) ? c : '_';
  return name;
}

std::string config_copy_name(const CommandSpec& command) {
  const std::string_view name = last_part(command.config_file);
  return fmt::format("{}{}", layout::kConfigStem,
                     name.substr(std::min(name.rfind('.'), name.size())));
}

std::string patched_config(const CommandSpec& command, const Configuration& params) {
  std::string text;
  for (const ConfigPiece& piece : command.config) {
    const Value* value = piece.parameter.empty() ? nullptr : find_field(params, piece.parameter);
    text += value != nullptr ? to_flow_text(*value) : piece.text;
  }
  return text;
}

std::string to_flow_text(const Value& value) {
  Strings parts;
  if (const auto* items = value.as<List>()) {
    for (const Value& item : *items) parts.push_back(to_flow_text(item));
    return "[" + join(parts, ", ") + "]";
  }
  if (const auto* fields = value.as<Map>()) {
    for (const auto& [name, item] : *fields)
      parts.push_back(quoted(name) + ": " + to_flow_text(item));
    return "{" + join(parts, ", ") + "}";
  }
  if (const auto* text = value.as<std::string>()) return quoted(*text);
  if (value.as<double>() == nullptr) return to_json(value);
  // Without a point, PyYAML takes 1e-05 for text.
  std::string number = to_text(value);
  if (const auto exponent = number.find('e');
      exponent != std::string::npos && !contains(number, "."))
    number.insert(exponent, ".0");
  return number;
}

Strings ablated_features_in(const Configuration& params) {
  const Value* joined = find_field(params, kAblatedFeatures);
  const std::string text = joined != nullptr ? to_text(*joined) : "";
  const auto names = split(text, ',');
  return text.empty() ? Strings() : Strings(names.begin(), names.end());
}

std::string dataset_copy_path(const CommandSpec& command, std::string_view placeholder,
                              const Configuration& params) {
  Strings features = ablated_features_in(params);
  std::ranges::sort(features);
  const std::string& source = command.datasets.find(placeholder)->second;
  return fmt::format("{}/{:016x}/{}", layout::kDatasets,
                     stable_hash(source + "\n" + join(features, ",")), last_part(source));
}

}  // namespace assay
