#include "common/metrics/reading_setting.hpp"

#include <fmt/format.h>

#include "common/base/random.hpp"
#include "common/metrics/printed_numbers.hpp"
#include "common/metrics/vocabulary.hpp"

namespace assay {
namespace {

std::string flow_yaml(const Value& value) {
  if (const auto* text = value.as<std::string>()) return yaml_text(*text);
  if (value.as<Map>() == nullptr) return to_text(value);
  Strings entries;
  for (const auto& [key, item] : *value.as<Map>())
    entries.push_back(yaml_text(key) + ": " + flow_yaml(item));
  return "{" + join(entries, ", ") + "}";
}

}  // namespace

Map setting_of(const std::string& name, const ReadingRule& rule) {
  Map parts;
  if (!rule.text.empty()) parts.push_back({"text", rule.text});
  if (!rule.column.empty()) parts.push_back({"column", rule.column});
  if (!rule.below.empty()) parts.push_back({"below", rule.below});
  if (!rule.except.empty()) parts.push_back({"except", rule.except});
  if (!rule.after.empty()) parts.push_back({"after", rule.after});
  if (!rule.until.empty()) parts.push_back({"until", rule.until});
  if (rule.copies > 0) parts.push_back({"copies", rule.copies});
  if (rule.takes_brackets) parts.push_back({"brackets", true});
  if (rule.takes_last) parts.push_back({"last", true});
  if (rule.nth > 0) parts.push_back({"nth", rule.nth});
  if (rule.of > 0) parts.push_back({"of", rule.of});
  Map setting;
  const auto add = [&](const char* key, Value value) {
    setting.push_back({key, Map{{name, std::move(value)}}});
  };
  if (!rule.pattern.empty()) add("patterns", rule.pattern);
  const bool is_plain = parts.size() == 1 && !rule.text.empty() && !rule.is_exact;
  if (!parts.empty() || rule.is_exact) add("lines", is_plain ? Value(rule.text) : Value(parts));
  if (!rule.step.empty())
    add("step", rule.step_follows ? Value(Map{{"next", rule.step}}) : Value(rule.step));
  return setting;
}

std::string setting_text(const std::string& name, const ReadingRule& rule) {
  Strings keys;
  for (const auto& [key, value] : setting_of(name, rule))
    keys.push_back(fmt::format("`metrics.{}: {}`", key, flow_yaml(value)));
  return join(keys, " and ");
}

std::int64_t id_of(const ReadingRule& rule, std::string_view place) {
  const std::string text = fmt::format(
      "{}\n{}\n{}\n{}\n{} {} {} {} {}\n{}\n{}", rule.text, rule.below, rule.column, rule.pattern,
      rule.nth, rule.of, rule.takes_last, rule.takes_brackets, rule.step_follows, rule.step, place);
  // Ids are stored, so a rule that has none of these parts must keep the id that it has without
  // them.
  const bool has_more = rule.copies > 0 || !rule.after.empty() || !rule.until.empty();
  const std::string more =
      has_more ? fmt::format("\n{}\n{}\n{}", rule.copies, rule.after, rule.until) : "";
  return static_cast<std::int64_t>(stable_hash(text + rule.except + more) >> 24 << 3) + 8;
}

std::string yaml_text(std::string_view text) {
  if (is_letter(char_at(text, 0)) && std::ranges::all_of(text, is_word_char) &&
      !is_among(text, "true false null"))
    return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace assay
