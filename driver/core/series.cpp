#include "driver/core/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

// An ablation's variant may run another program, which prints other lines.
bool has_own_program(const State& state, const Trial& trial) {
  const Variant* variant = find_variant(state.spec, trial.variant);
  return variant != nullptr && !variant->command.empty();
}

bool is_first_objective(const State& state, const std::string& name) {
  return name == state.spec.objectives.front().metric;
}

// The runs, but for `except`, whose series of that name and source meets the condition.
template <class Condition>
std::vector<RunId> runs_with(const State& state, const SeriesChoice& choice, RunId except,
                             const Condition& condition) {
  std::vector<RunId> ids;
  state.trials.for_each_summary([&](const Trial& trial) {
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

// Rung values and spent steps mean nothing in another series or unit.
void forget_progress(State& state, RunId id) {
  Run& run = state.run(id);
  const Trial& trial = state.trials[id.trial];
  state.progress.steps -= run.reached - std::exchange(run.reached, trial.first_step);
  if (const auto track = state.tracks.find(id); track != state.tracks.end())
    track->second.forget_furthest_step();
  state.out.trials.insert(id.trial);
  // Marks are kept for a run that pauses, since it has been promoted by them.
  if (!state.spec.stopping.pauses && !std::exchange(run.rung_values, {}).empty())
    show(state, trial);
}

void erase_metric(State& state, RunId id, const std::string& name) {
  Run& run = state.run(id);
  run.metrics.erase(name);
  run.series.erase(name);
  state.out.points.push_back({.run = id, .erased_metric = name});
  state.out.trials.insert(id.trial);
  const auto& objectives = state.spec.objectives;
  const auto objective = std::ranges::find(objectives, name, &Objective::metric);
  if (objective == objectives.end()) return;
  if (const auto track = state.tracks.find(id); track != state.tracks.end())
    track->second.erase(objective - objectives.begin());
  if (objective == objectives.begin()) {
    run.steps = 0;
    forget_progress(state, id);
  }
  if (run.values.empty()) return;
  run.values.clear();
  run.peak.reset();
  run.reason = fmt::format(
      "it ended before it reported '{}' in the series that other trials have, such as "
      "an evaluation's, so it has no value",
      name);
  state.warn(fmt::format("trial {}: {}. `metrics.lines` chooses the series", id.trial, run.reason));
  set_run_state(state, id, run.state == TrialState::Completed ? TrialState::Failed : run.state);
  state.out.actions.emplace_back(
      Announce{id, !run.is_retest && is_finished(state.trials[id.trial].state)});
}

// The run that has found the better series or unit is `finder`.
void improve_choice(State& state, SeriesChoice& choice, const SeriesKind& found, RunId finder) {
  if (found.preference > choice.kind.preference) {
    choice = {choice.name, found};
    const auto is_lesser = [&](const SeriesKind& kind) {
      return kind.preference < found.preference;
    };
    for (const RunId id : runs_with(state, choice, finder, is_lesser))
      erase_metric(state, id, choice.name);
    return;
  }
  if (found.unit <= choice.kind.unit) return;
  const bool had_unit = std::exchange(choice.kind.unit, found.unit) != StepUnit::Unknown;
  if (!had_unit || !is_first_objective(state, choice.name)) return;
  const auto is_lesser = [&](const SeriesKind& kind) {
    return kind.unit != StepUnit::Unknown && kind.unit < found.unit;
  };
  for (const RunId id : runs_with(state, choice, finder, is_lesser)) forget_progress(state, id);
}

bool has_results_of_unknown_series(const State& state, const std::string& name) {
  bool found = false;
  state.trials.for_each_summary([&](const Trial& trial) {
    const Run& run = trial.runs.front();
    found = found ||
            (!run.values.empty() && !run.series.contains(name) && !has_own_program(state, trial));
  });
  return found;
}

}  // namespace

bool admit_point(State& state, RunId id, Point& point) {
  if (!state.progress.has_fixed_units)
    state.progress.has_fixed_units = state.spec.metrics.has_fixed_units;
  auto& own_series = state.run(id).series;
  if (!point.series || has_own_program(state, state.trials[id.trial])) {
    if (point.role == PointRole::Report) own_series.erase(point.name);
    return true;
  }
  const SeriesKind& kind = *point.series;
  SeriesChoice* choice = find_choice(state.progress.series, point.name, kind.source);
  if (choice == nullptr)
    choice = &state.progress.series.emplace_back(SeriesChoice{point.name, kind});
  if (kind.preference < choice->kind.preference) return false;
  improve_choice(state, *choice, kind, id);
  point.value *= kind.scale / choice->kind.scale;

  const SeriesKind before =
      std::exchange(own_series.try_emplace(point.name, kind).first->second, kind);
  const bool is_other_series = before.source == kind.source && before.preference != kind.preference;
  if (is_other_series) point.supersedes_from = -DBL_MAX;
  if (point.supersedes_from && (is_other_series || before.unit != kind.unit) &&
      kind.unit != StepUnit::Unknown && is_first_objective(state, point.name))
    forget_progress(state, id);
  return true;
}

bool is_comparable(const State& state, RunId id) {
  const std::string& name = state.spec.objectives.front().metric;
  const auto& series = state.run(id).series;
  const auto own = series.find(name);
  if (own == series.end()) return true;
  const SeriesKind& kind = own->second;
  // A trial that has run to its end has shown all that the script prints.
  if (kind.is_provisional && state.progress.count(TrialState::Completed) == 0) return false;
  const SeriesChoice* choice = find_choice(state.progress.series, name, kind.source);
  return choice == nullptr || kind.unit == StepUnit::Unknown || kind.unit == choice->kind.unit;
}

std::vector<SeriesChoice> choices_for(const State& state, const Trial& trial) {
  std::vector<SeriesChoice> choices;
  if (has_own_program(state, trial)) return choices;
  for (const SeriesChoice& choice : state.progress.series)
    choices.push_back({choice.name, choice.kind});
  return choices;
}

std::string explain_lesser_series(const State& state, const std::vector<SeriesNote>& notes) {
  for (const SeriesNote& note : notes) {
    const SeriesChoice* choice = find_choice(state.progress.series, note.name, note.source);
    if (choice != nullptr && note.preference < choice->kind.preference)
      return fmt::format(
          "It reported '{}' only in a lesser series than other trials have, such as "
          "training's. `metrics.lines` chooses the series",
          note.name);
  }
  return "";
}

void tell_of_series(State& state, const Trial& trial, const std::vector<SeriesNote>& notes) {
  for (const SeriesNote& note : notes) {
    if (has_own_program(state, trial)) {
      if (!note.doubt.empty()) state.warn_once(trial.id, note.doubt);
      continue;
    }
    SeriesChoice* choice = find_choice(state.progress.series, note.name, note.source);
    if (choice == nullptr || choice->kind.preference != note.preference) continue;
    const bool is_objective = is_listed(note.name, state.spec.metrics.objectives);
    if (choice->text.empty()) {
      choice->text = note.text;
      is_objective || note.has_rivals ? state.tell(note.text) : state.note(note.text);
      if (is_objective && note.has_rivals && has_results_of_unknown_series(state, note.name))
        state.warn(fmt::format(
            "earlier trials may have read '{}' from other lines, so their values may not "
            "compare with new ones. For a fresh study, give another `name`",
            note.name));
    }
    if (choice->doubt.empty() && !note.doubt.empty()) state.warn(choice->doubt = note.doubt);
  }
}

}  // namespace assay::core
