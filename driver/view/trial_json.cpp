#include "driver/view/trial_json.hpp"

#include <algorithm>

#include "common/base/names.hpp"
#include "common/os/files.hpp"
#include "driver/view/finalists.hpp"
#include "driver/view/review.hpp"
#include "driver/view/table.hpp"

namespace assay {
namespace {

Value value_of(const std::vector<double>& values) {
  if (values.empty()) return {};
  return values.size() == 1 ? Value(values.front()) : Value(values);
}

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Value fold_json(const Run& run) {
  const auto number = parse_integer(run.fold);
  return number && std::to_string(*number) == run.fold ? Value(*number) : text_or_null(run.fold);
}

Map repeats_json(const std::string& study_dir, const Trial& trial) {
  List values;
  List runs;
  for (const Run& run : trial.runs) {
    if (!run.is_retest && !run.values.empty()) values.push_back(value_of(run.values));
    runs.emplace_back(Map{{"seed", run.seed},
                          {"state", name_of(run.state)},
                          {"value", value_of(run.values)},
                          {"metrics", metrics_of(run)},
                          {"steps", run.steps},
                          {"attempts", run.attempts},
                          {"reason", text_or_null(run.reason)},
                          {"dir", resolve_path(study_dir, run.folder)},
                          {"retest", run.is_retest},
                          {"fold", fold_json(run)},
                          {"peak_step", run.peak_step}});
  }
  std::vector<double> spreads;
  for (std::size_t index = 0; index < trial.values.size() && values.size() > 1; ++index)
    spreads.push_back(estimate_of(trial, index).spread.value_or(0));
  return {{"values", values},
          {"spread", value_of(spreads)},
          {"n", values.size()},
          {"missing", missing_runs(trial)},
          {"runs", runs}};
}

}  // namespace

Value objective_value(const Trial& trial, std::size_t index) {
  return index < trial.values.size() ? Value(trial.values[index]) : Value();
}

Value field_or_null(const Map& map, const std::string& name) {
  const Value* value = find_field(map, name);
  return value != nullptr ? *value : Value();
}

void add_names(const Map& fields, Strings& names) {
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const bool in_its_usual_place = index < names.size() && names[index] == fields[index].name;
    if (!in_its_usual_place && !is_listed(fields[index].name, names))
      names.push_back(fields[index].name);
  }
}

Map metrics_of(const Run& run) {
  Map metrics;
  for (const auto& [name, sample] : run.metrics) metrics.push_back({name, sample.value});
  for (const std::string_view name : kBuiltInMetrics) {
    const auto value = measured(run, name);
    if (is_finished(run.state) && value && find_field(metrics, name) == nullptr)
      metrics.push_back({std::string(name), *value});
  }
  return metrics;
}

std::int64_t missing_runs(const Trial& trial) {
  return std::ranges::count_if(trial.runs,
                               [](const Run& run) { return !run.is_retest && run.values.empty(); });
}

std::optional<double> step_reached(const Run& run, const std::string& metric) {
  if (run.stop && run.stop->step) return run.stop->step;
  const Sample* last = core::last_report(run, metric);
  return last != nullptr ? std::optional(last->step) : std::nullopt;
}

Map trial_json(const std::string& study_dir, const Trial& trial) {
  const Run run = overall_run(trial);
  Value stop;
  if (run.stop)
    stop = Map{
        {"step", run.stop->step}, {"value", run.stop->value}, {"threshold", run.stop->threshold}};
  Map json{{"id", trial.id},
           {"state", name_of(trial.state)},
           {"params", trial.params},
           {"value", value_of(trial.values)},
           {"metrics", metrics_of(run)},
           {"steps", run.steps},
           {"attempts", run.attempts},
           {"reason", text_or_null(run.reason)},
           {"dir", resolve_path(study_dir, run.folder)},
           {"seed", run.seed},
           {"stop", stop},
           {"variant", text_or_null(trial.variant)},
           {"revision", trial.revision},
           {"method", text_or_null(trial.method)},
           {"parent", trial.parent},
           {"code", text_or_null(run.code)},
           {"snapshot", run.snapshot > 0 ? Value(run.snapshot) : Value()}};
  if (trial.runs.size() == 1 && !run.fold.empty()) json.push_back({"fold", fold_json(run)});
  if (trial.runs.size() > 1)
    std::ranges::move(repeats_json(study_dir, trial), std::back_inserter(json));
  return json;
}

Value feasibility_of(const StudySpec& spec, const Trial& trial) {
  return spec.requirements.empty() || is_finished(trial.state) ? Value(trial.unmet.empty())
                                                               : Value();
}

Map metrics_at_best(const StudyView& study, const Trial& trial) {
  std::map<std::string, std::vector<double>> values;
  for (const RunId id : core::repeats_of(trial)) {
    const auto step = trial.runs[id.repeat].peak_step;
    if (!step || study.spec.objectives.front().use != Use::Best) continue;
    for (const auto& [name, value] : study.store.metrics_at(id, *step))
      values[name].push_back(value);
  }
  Map means;
  for (const auto& [name, own] : values)
    means.push_back({name, own.size() == 1 ? own.front() : statistics::estimate(own).mean});
  return means;
}

std::optional<double> best_step_of(const StudySpec& spec, const Trial& trial) {
  return spec.objectives.front().use == Use::Best && trial.repeats() == 1
             ? trial.runs.front().peak_step
             : std::nullopt;
}

Map listed_json(const StudyView& study, const core::Standings& standings, const Trial& trial) {
  Map json = trial_json(study.dir, trial);
  const std::string why_not = standings.why_not(trial);
  json.insert(json.end(), {{"eligible", why_not.empty()},
                           {"why_not", text_or_null(why_not)},
                           {"feasible", feasibility_of(study.spec, trial)},
                           {"discarded", trial.is_discarded}});
  if (study.spec.objectives.front().use == Use::Best)
    json.insert(json.end(), {{"best_step", best_step_of(study.spec, trial)},
                             {"best_metrics", metrics_at_best(study, trial)}});
  return json;
}

Map curves_json(Store& store, const Trial& trial) {
  Map json;
  std::set<std::string> names;
  for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat)
    names.merge(store.metric_names(points_of(trial, id)));
  for (const std::string& name : names) {
    List pairs;
    for (const auto& [step, value] : mean_curve(store, trial, name))
      pairs.emplace_back(List{step, value});
    json.push_back({name, std::move(pairs)});
  }
  return json;
}

Map winner_json(const StudyView& study, const Trial& trial) {
  Map json = listed_json(study, study.standings(), trial);
  if (const auto guess = guess_of(study))
    json.push_back(
        {"guess",
         Map{{"trial", guess->id}, {"params", guess->params}, {"value", value_of(guess->values)}}});
  json.push_back({"command", study.invocation_of(trial).argv});
  json.push_back({"command_line", study.command_line_of(trial)});
  json.push_back(
      {"checkpoints_deleted", std::ranges::any_of(trial.runs, &Run::has_lost_checkpoints)});
  const std::vector<Finalist> finalists = finalists_of(study);
  if (study.spec.retest) json.push_back({"retest", retest_json(finalists)});
  if (finalists.empty()) return json;
  const statistics::Estimate& fresh = finalists.front().fresh;
  List values;
  statistics::BySeed by_seed = core::completed_values(trial, true);
  for (const Run& run : trial.runs) {
    if (const auto value = by_seed.extract(run.seed)) values.emplace_back(value.mapped());
  }
  const Map of_retest{{"search_value", trial.values.front()},
                      {"value", fresh.mean},
                      {"values", values},
                      {"spread", fresh.spread},
                      {"n", fresh.n},
                      {"missing", finalists.front().seeds - fresh.n}};
  for (const auto& [name, value] : of_retest) set_field(json, name, value);
  return json;
}

std::string describe_values(const Trial& trial, const std::vector<Objective>& objectives) {
  Strings parts;
  for (std::size_t index = 0; index < trial.values.size(); ++index) {
    parts.push_back(objectives.at(index).metric + "=" +
                    (trial.repeats() > 1 ? describe(estimate_of(trial, index), trial.repeats())
                                         : brief(trial.values[index])));
  }
  return join(parts, " ");
}

}  // namespace assay
