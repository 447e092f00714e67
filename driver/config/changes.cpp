#include "driver/config/changes.hpp"

#include <fmt/format.h>

#include "common/base/names.hpp"
#include "common/command/words.hpp"

namespace assay::config {
namespace {

TextMap parts_of_space(const StudySpec& spec) {
  TextMap parts;
  const Space space = searched_space(spec);
  for (const Parameter& parameter : space.parameters)
    parts["parameter " + parameter.name] = describe(parameter);
  for (const Expression& constraint : space.constraints)
    parts["constraint `" + constraint.text() + "`"];
  for (const Variant& variant : spec.variants)
    parts["variant " + variant.name] = describe(variant.params);
  parts["search"] = spec.search.name;
  parts["repeats"] = std::to_string(spec.repeats.count);
  parts["trials"] = spec.trials ? std::to_string(*spec.trials) : "no limit";
  return parts;
}

void note_change(Strings& lines, std::string_view what, const std::string& before,
                 const std::string& after) {
  if (before != after)
    lines.push_back(fmt::format("{} changed from `{}` to `{}`", what, printable(before, 300),
                                printable(after, 300)));
}

std::string command_line(const CommandSpec& command) {
  Strings words;
  for (const std::string& word : command.words)
    words.push_back(contains(word, " ") ? shell_quote(word) : word);
  if (!command.cwd.empty()) words.push_back("(in " + command.cwd + ")");
  if (!command.config_file.empty()) words.push_back("(config " + command.config_file + ")");
  for (const auto& [name, file] : command.datasets)
    words.push_back(fmt::format("({} {})", name, file.substr(file.rfind('/') + 1)));
  return join(words, " ");
}

}  // namespace

Strings SpecChanges::needing_consent() const { return command + objective; }

SpecChanges compare(const StudySpec& before, const StudySpec& after) {
  SpecChanges changes;
  const TextMap old_parts = parts_of_space(before);
  const TextMap new_parts = parts_of_space(after);
  for (const auto& [name, text] : old_parts) {
    if (!new_parts.contains(name)) changes.space.push_back(name + " was removed");
  }
  for (const auto& [name, text] : new_parts) {
    if (old_parts.contains(name)) {
      note_change(changes.space, name, old_parts.at(name), text);
    } else {
      changes.space.push_back(
          fmt::format("{} was added{}{}", name, text.empty() ? "" : ": ", printable(text, 300)));
    }
  }
  note_change(changes.command, "the command", command_line(before.command),
              command_line(after.command));
  note_change(changes.objective, "the objective", describe(before.objectives),
              describe(after.objectives));
  note_change(changes.reading, "`metrics.step`", before.metrics.step, after.metrics.step);
  for (const std::string& name : after.metrics.names) {
    for (const auto& [key, member] :
         {std::pair("lines", &MetricsSpec::lines), std::pair("patterns", &MetricsSpec::patterns)}) {
      if (!is_listed(name, before.metrics.names)) continue;
      TextMap old = before.metrics.*member;
      TextMap now = after.metrics.*member;
      note_change(changes.reading, fmt::format("`metrics.{}` of '{}'", key, name), old[name],
                  now[name]);
    }
  }
  return changes;
}

std::string describe(const std::vector<Objective>& objectives) {
  Strings parts;
  for (const Objective& objective : objectives) {
    parts.push_back(fmt::format(
        "{} {}{}", name_of(objective.direction), objective.metric,
        objective.use == Use::Last ? "" : fmt::format(" ({})", name_of(objective.use))));
  }
  return join(parts, ", ");
}

std::string describe(const Parameter& parameter) {
  std::string text =
      parameter.formula ? "= " + parameter.formula->text() : describe(parameter.domain);
  return parameter.condition ? text + ", when " + parameter.condition->text() : text;
}

}  // namespace assay::config
