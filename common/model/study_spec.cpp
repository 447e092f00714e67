#include "common/model/study_spec.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

const Variant* find_variant(const StudySpec& spec, std::string_view name) {
  const auto found = std::ranges::find(spec.variants, name, &Variant::name);
  return found == spec.variants.end() ? nullptr : &*found;
}

ConfigurationKey key_of(const Variant& variant) {
  return key_of(variant.params, variant.name + "\n" + join(variant.command, "\n"));
}

CommandSpec command_for(const StudySpec& spec, std::string_view variant) {
  CommandSpec command = spec.command;
  const Variant* own = find_variant(spec, variant);
  if (own == nullptr || own->command.empty()) return command;
  command.words = own->command;
  command.kind = ProgramKind::Command;
  return command;
}

std::optional<double> budget_of(const StudySpec& spec, const Run& run) {
  return spec.stopping.by_budget && run.budget && std::isfinite(*run.budget)
             ? run.budget
             : spec.stopping.max_steps;
}

std::int64_t seed_of_repeat(std::int64_t study_seed, std::int64_t repeat) {
  return Random(study_seed).derive("repeats").derive(repeat).integer(1, INT32_MAX);
}

}  // namespace assay
