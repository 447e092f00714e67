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
  if (spec.has_folds()) parts["folds"] = join(spec.folds, ", ");
  for (const Expression& requirement : spec.requirements)
    parts["requirement `" + requirement.text() + "`"];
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
  // A variable's value may be a secret, so it is not shown.
  TextMap variables = before.command.env;
  variables.insert(after.command.env.begin(), after.command.env.end());
  for (const auto& [name, value] : variables) {
    const auto has_it = [&, &key = name, &text = value](const StudySpec& spec) {
      return spec.command.env.contains(key) && spec.command.env.at(key) == text;
    };
    // Assay adds these itself for a script that uses W&B.
    const bool is_own = name == "ASSAY_WANDB" || name.starts_with("WANDB_");
    if (!is_own && (!has_it(before) || !has_it(after)))
      changes.command.push_back("the variable " + name + " in `env` changed");
  }
  note_change(changes.command, "`booleans`", name_of(before.command.booleans),
              name_of(after.command.booleans));
  note_change(changes.command, "`lists`", name_of(before.command.lists),
              name_of(after.command.lists));
  note_change(changes.command, "`resources.ranks`", std::to_string(before.resources.ranks),
              std::to_string(after.resources.ranks));
  const auto evaluator_of = [](const StudySpec& spec) {
    return spec.evaluate ? join(spec.evaluate->words, " ") : "";
  };
  note_change(changes.command, "the evaluator", evaluator_of(before), evaluator_of(after));
  for (const std::string& name : after.space.names) {
    const auto spelling_in = [&](const StudySpec& spec) {
      return spec.command.spellings.contains(name) ? spec.command.spellings.at(name) : "--" + name;
    };
    if (is_listed(name, before.space.names))
      note_change(changes.command, "`arg` of '" + name + "'", spelling_in(before),
                  spelling_in(after));
  }
  const auto length_of = [](const StudySpec& spec) {
    return spec.stopping.max_steps ? format_number(*spec.stopping.max_steps) : "none";
  };
  note_change(changes.length, "`max_steps`", length_of(before), length_of(after));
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
    parts.push_back(
        fmt::format("{} {}{}{}", name_of(objective.direction), objective.metric,
                    objective.use == Use::Last ? "" : fmt::format(" ({})", name_of(objective.use)),
                    !objective.window.is_set() ? ""
                    : objective.window.reports > 0
                        ? fmt::format(" over {}", count_of(objective.window.reports, "report"))
                        : fmt::format(" over {:g}% of the steps", 100 * objective.window.share)));
  }
  return join(parts, ", ");
}

std::string describe(const Parameter& parameter) {
  std::string text =
      parameter.formula ? "= " + parameter.formula->text() : describe(parameter.domain);
  return parameter.condition ? text + ", when " + parameter.condition->text() : text;
}

}  // namespace assay::config
