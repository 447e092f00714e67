#include "driver/study/plan.hpp"

#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "driver/config/changes.hpp"
#include "driver/study/driver_client.hpp"
#include "driver/study/owned_study.hpp"

namespace assay {

Plan plan_for(LoadedStudy& study) {
  const StudySpec& spec = study.definition.spec;
  if (!exists(resolve_path(study.dir, layout::kStore))) {
    check_study_folder(study.dir);
    return {.seed = spec.seed.value_or(0)};
  }
  StudyReader reader(study.dir);
  const config::SpecChanges changes = config::compare(reader.definition().spec, spec);
  // The plan rests on the rulings that the edited study would have, which are made in a private
  // copy.
  std::optional<Store> copy;
  Changes ruled{reader.store().progress()};
  const std::vector<Trial> outdated =
      changes.space.empty() ? std::vector<Trial>() : rule_anew(reader.store(), spec, ruled);
  if (!ruled.trials.empty()) copy.emplace(reader.store().private_copy()).commit(ruled);
  const auto machine = load_machine(copy ? *copy : reader.store(), spec, {});
  const Progress progress = machine->progress();
  Plan plan{spec.seed.value_or(progress.seed),
            machine->keys(),
            {},
            progress.finished(),
            changes.space + changes.reading + changes.length,
            progress.has_fixed_units};
  if (!outdated.empty())
    plan.changes.push_back(count_of(std::ssize(outdated), "earlier trial") + " will be set aside");
  if (progress.total) plan.to_run = *progress.total - progress.finished();
  for (const std::string& change : changes.needing_consent()) {
    plan.changes.push_back(change);
    if (progress.count(TrialState::Completed) + progress.count(TrialState::Stopped) > 0)
      study.warnings.push_back(change + ", so `assay run` will need --accept-changes");
  }
  // With nothing new to show, it shows the first trials.
  plan.next_trial = plan.to_run == 0 ? 0 : machine->trials().size();
  if (plan.to_run == 0) plan.taken.clear();
  return plan;
}

std::vector<Preview> preview(const LoadedStudy& study, Policy& policy, Plan plan,
                             std::int64_t count) {
  const StudySpec& spec = study.definition.spec;
  const std::int64_t seed = seeds_of_repeats(spec, plan.seed).front();
  std::vector<Preview> samples;
  while (std::ssize(samples) < count) {
    const TrialId id = plan.next_trial++;
    const NextStep next = policy.choose({id}, plan.taken);
    const auto* candidate = std::get_if<Candidate>(&next);
    if (candidate == nullptr) break;
    plan.taken.insert(candidate->key);
    policy.observe({.trial = id, .params = candidate->params, .key = candidate->key});
    const RunContext context{
        .trial = id,
        .seed = seed,
        .fold = spec.folds.front(),
        .study_dir = study.dir,
        .folder = resolve_path(
            study.dir, folder_of_run(id, seed, spec.folds.front(), spec.repeats.count == 1)),
        .budget = budget_of(
            spec, {.budget = policy.traits().judges ? policy.first_budget(id, 0) : INFINITY})};
    const CommandSpec command = command_for(spec, candidate->variant);
    samples.push_back(
        {candidate->params, expand(command, candidate->params, context), command.is_warm()});
  }
  return samples;
}

}  // namespace assay
