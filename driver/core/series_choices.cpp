#include "driver/core/series_choices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

namespace assay::core {
namespace {

bool is_first_objective(const StudySpec& spec, const std::string& name) {
  return name == spec.objectives.front().metric;
}

// The runs, but for `except`, whose series of that name and source meets the condition.
template <class Condition>
std::vector<RunId> runs_with(const TrialTable& trials, const SeriesChoice& choice, RunId except,
                             const Condition& condition) {
  std::vector<RunId> ids;
  trials.for_each_summary([&](const Trial& trial) {
    for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) {
      const auto& series = trial.runs[id.repeat].series;
      const auto kind = series.find(choice.name);
      if (id != except && kind != series.end() && kind->second.source == choice.kind.source &&
          condition(kind->second))
        ids.push_back(id);
    }
  });
  return ids;
}

bool has_results_of_unknown_series(const StudySpec& spec, const TrialTable& trials,
                                   const std::string& name) {
  bool found = false;
  trials.for_each_summary([&](const Trial& trial) {
    const Run& run = trial.runs.front();
    found = found ||
            (!run.values.empty() && !run.series.contains(name) && !has_own_program(spec, trial));
  });
  return found;
}

}  // namespace

// Rung values and spent steps mean nothing in another series or unit.
void SeriesChoices::forget_progress(RunId id) {
  Run& run = trials_.edit(id);
  const Trial& trial = trials_[id.trial];
  trials_.refund(id);
  if (Track* track = trials_.curves().find(id)) track->forget_furthest_step();
  // Rung values are kept for a run that pauses, since it has been promoted by them.
  if (!spec_.stopping.pauses && !std::exchange(run.rung_values, {}).empty()) trials_.observe(trial);
}

void SeriesChoices::erase_metric(RunId id, const std::string& name) {
  Run& run = trials_.edit(id);
  run.metrics.erase(name);
  run.series.erase(name);
  trials_.curves().unstored.push_back({.run = id, .erased_metric = name});
  const auto& objectives = spec_.objectives;
  const auto objective = std::ranges::find(objectives, name, &Objective::metric);
  if (objective == objectives.end()) return;
  if (Track* track = trials_.curves().find(id)) track->erase(objective - objectives.begin());
  if (objective == objectives.begin()) {
    run.steps = 0;
    forget_progress(id);
  }
  if (run.values.empty()) return;
  run.values.clear();
  run.peak = run.peak_step = std::nullopt;
  run.reason = fmt::format(
      "it ended before it reported '{}' in the series that other trials have, such as "
      "an evaluation's, so it has no value",
      name);
  outbox_.warn(
      fmt::format("trial {}: {}. `metrics.lines` chooses the series", id.trial, run.reason));
  trials_.set_state(id, run.state == TrialState::Completed ? TrialState::Failed : run.state);
  outbox_.add(Announce{id, !run.is_retest && is_finished(trials_[id.trial].state)});
}

// The run that has found the better series or unit is `finder`.
void SeriesChoices::improve(SeriesChoice& choice, const SeriesKind& found, RunId finder) {
  if (found.preference > choice.kind.preference) {
    choice = {choice.name, found};
    const auto is_lesser = [&](const SeriesKind& kind) {
      return kind.preference < found.preference;
    };
    for (const RunId id : runs_with(trials_.table(), choice, finder, is_lesser))
      erase_metric(id, choice.name);
    return;
  }
  if (found.unit <= choice.kind.unit) return;
  const bool had_unit = std::exchange(choice.kind.unit, found.unit) != StepUnit::Unknown;
  if (!had_unit || !is_first_objective(spec_, choice.name)) return;
  const auto is_lesser = [&](const SeriesKind& kind) {
    return kind.unit != StepUnit::Unknown && kind.unit < found.unit;
  };
  for (const RunId id : runs_with(trials_.table(), choice, finder, is_lesser)) forget_progress(id);
}

bool SeriesChoices::admit(RunId id, Point& point) {
  if (!has_fixed_units_) has_fixed_units_ = spec_.metrics.has_fixed_units;
  auto& own_series = trials_.edit(id).series;
  if (!point.series || has_own_program(spec_, trials_[id.trial])) {
    if (point.role == PointRole::Report) own_series.erase(point.name);
    return true;
  }
  const SeriesKind& kind = *point.series;
  SeriesChoice* choice = find_choice(choices_, point.name, kind.source);
  if (choice == nullptr) choice = &choices_.emplace_back(SeriesChoice{point.name, kind});
  if (kind.preference < choice->kind.preference) return false;
  improve(*choice, kind, id);
  point.value *= kind.scale / choice->kind.scale;

  const SeriesKind before =
      std::exchange(own_series.try_emplace(point.name, kind).first->second, kind);
  const bool is_other_series = before.source == kind.source && before.preference != kind.preference;
  if (is_other_series) point.supersedes_from = -DBL_MAX;
  if (point.supersedes_from && (is_other_series || before.unit != kind.unit) &&
      kind.unit != StepUnit::Unknown && is_first_objective(spec_, point.name))
    forget_progress(id);
  return true;
}

bool SeriesChoices::is_comparable(RunId id) const {
  const std::string& name = spec_.objectives.front().metric;
  const auto& series = trials_.run(id).series;
  const auto own = series.find(name);
  if (own == series.end()) return true;
  const SeriesKind& kind = own->second;
  // A trial that has run to its end has shown all that the script prints.
  if (kind.is_provisional && trials_.tally().count(TrialState::Completed) == 0) return false;
  const SeriesChoice* choice = find_choice(choices_, name, kind.source);
  return choice == nullptr || kind.unit == StepUnit::Unknown || kind.unit == choice->kind.unit;
}

std::vector<SeriesChoice> SeriesChoices::choices_for(const Trial& trial) const {
  std::vector<SeriesChoice> choices;
  if (has_own_program(spec_, trial)) return choices;
  for (const SeriesChoice& choice : choices_) choices.push_back({choice.name, choice.kind});
  return choices;
}

std::string SeriesChoices::explain_lesser(const std::vector<SeriesNote>& notes) const {
  for (const SeriesNote& note : notes) {
    const SeriesChoice* choice = find_choice(choices_, note.name, note.source);
    if (choice != nullptr && note.preference < choice->kind.preference)
      return fmt::format(
          "It reported '{}' only in a lesser series than other trials have, such as "
          "training's. `metrics.lines` chooses the series",
          note.name);
  }
  return "";
}

void SeriesChoices::announce(const Trial& trial, const std::vector<SeriesNote>& notes) {
  for (const SeriesNote& note : notes) {
    if (has_own_program(spec_, trial)) {
      if (!note.doubt.empty()) outbox_.warn_once(trial.id, note.doubt);
      continue;
    }
    SeriesChoice* choice = find_choice(choices_, note.name, note.source);
    if (choice == nullptr || choice->kind.preference != note.preference) continue;
    const bool is_objective = is_listed(note.name, spec_.metrics.objectives);
    if (choice->text.empty()) {
      choice->text = note.text;
      is_objective || note.has_rivals ? outbox_.tell(note.text) : outbox_.note(note.text);
      if (is_objective && note.has_rivals &&
          has_results_of_unknown_series(spec_, trials_.table(), note.name))
        outbox_.warn(fmt::format(
            "earlier trials may have read '{}' from other lines, so their values may not "
            "compare with new ones. For a fresh study, give another `name`",
            note.name));
    }
    if (choice->doubt.empty() && !note.doubt.empty()) outbox_.warn(choice->doubt = note.doubt);
  }
}

}  // namespace assay::core
