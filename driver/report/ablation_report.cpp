#include "driver/report/ablation_report.hpp"

#include <fmt/format.h>

#include <map>

#include "common/base/names.hpp"
#include "driver/report/table.hpp"

namespace assay {
namespace {

struct Effect {
  const Variant& variant;
  std::optional<Trial> trial;
  std::optional<double> value;
  std::optional<double> delta;
};

std::vector<Effect> effects_in(const StudyView& study) {
  // By key, so that trials from before an edit of the baseline are not compared with later ones.
  std::map<ConfigurationKey, Trial> trials;
  study.for_each_trial([&](const Trial& trial) { trials.emplace(trial.key, trial); });
  std::vector<Effect> effects;
  for (const Variant& variant : study.spec.variants) {
    Effect& effect = effects.emplace_back(Effect{variant});
    const auto found = trials.find(key_of(variant));
    if (found == trials.end()) continue;
    const Trial& trial = effect.trial.emplace(found->second);
    if (trial.state != TrialState::Completed || trial.values.empty()) continue;
    effect.value = trial.values.front();
    if (const auto baseline = effects.front().value)
      effect.delta = trial.values.front() - *baseline;
  }
  return effects;
}

std::string reading_of(const Effect& effect, Direction direction) {
  if (!effect.trial) return "not run";
  if (effect.trial->state != TrialState::Completed) return name_of(effect.trial->state);
  if (effect.variant.kind == VariantKind::Baseline) return "";
  if (!effect.delta) return "no baseline to compare with";
  if (*effect.delta == 0) return "no change";
  const char* change = is_better(direction, *effect.delta, 0) ? "better" : "worse";
  return effect.variant.kind == VariantKind::Custom ? change : fmt::format("{} without it", change);
}

}  // namespace

List ablation_json(const StudyView& study) {
  List rows;
  for (const Effect& effect : effects_in(study)) {
    rows.emplace_back(Map{{"name", effect.variant.name},
                          {"value", effect.value},
                          {"delta", effect.delta},
                          {"low", {}},
                          {"high", {}},
                          {"n", effect.delta ? 1 : 0},
                          {"missing", effect.delta ? 0 : 1},
                          {"kind", name_of(effect.variant.kind)},
                          {"trial", effect.trial ? Value(effect.trial->id) : Value()}});
  }
  return rows;
}

std::string ablation_table(const StudyView& study) {
  const Objective& objective = study.spec.objectives.front();
  std::vector<Strings> rows{{"name", "kind", objective.metric, "delta", ""}};
  for (const Effect& effect : effects_in(study)) {
    const bool is_baseline = effect.variant.kind == VariantKind::Baseline;
    rows.push_back({effect.variant.name, is_baseline ? "" : name_of(effect.variant.kind),
                    brief(effect.value),
                    effect.delta && !is_baseline ? fmt::format("{:+.4g}", *effect.delta) : "",
                    reading_of(effect, objective.direction)});
  }
  return format_table(rows) +
         "\nEach row is one run on the same seed, so a small difference may be noise.\n";
}

}  // namespace assay
