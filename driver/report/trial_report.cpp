#include "driver/report/trial_report.hpp"

#include <algorithm>

#include "common/base/names.hpp"
#include "common/metrics/csv.hpp"
#include "common/os/files.hpp"
#include "driver/report/retest_report.hpp"
#include "driver/report/table.hpp"

namespace assay {
namespace {

Value value_of(const std::vector<double>& values) {
  if (values.empty()) return {};
  return values.size() == 1 ? Value(values.front()) : Value(values);
}

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Map metrics_of(const Run& run) {
  Map metrics;
  for (const auto& [name, sample] : run.metrics) metrics.push_back({name, sample.value});
  if (is_finished(run.state) && find_field(metrics, kSecondsMetric) == nullptr) {
    metrics.push_back({std::string(kSecondsMetric), run.seconds});
  }
  return metrics;
}

std::int64_t missing_runs(const Trial& trial) {
  return std::ranges::count_if(trial.runs,
                               [](const Run& run) { return !run.is_retest && run.values.empty(); });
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
                          {"retest", run.is_retest}});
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

// A parameter may be called `state`, and a metric may share a parameter's name.
void add_columns(const Strings& names, const std::string& prefix_on_clash, Strings& header) {
  for (const std::string& name : names)
    header.push_back(is_listed(name, header) ? prefix_on_clash + name : name);
}

}  // namespace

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
  if (trial.runs.size() > 1)
    std::ranges::move(repeats_json(study_dir, trial), std::back_inserter(json));
  return json;
}

Map curves_json(Store& store, const Trial& trial) {
  Map json;
  std::set<std::string> names;
  for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat)
    names.merge(store.metric_names(id));
  for (const std::string& name : names) {
    List pairs;
    for (const auto& [step, value] : mean_curve(store, trial, name))
      pairs.emplace_back(List{step, value});
    json.push_back({name, std::move(pairs)});
  }
  return json;
}

Map winner_json(const StudyView& study, const Trial& trial) {
  Map json = trial_json(study.dir, trial);
  json.push_back({"command", study.invocation_of(trial).argv});
  json.push_back({"command_line", study.command_line_of(trial)});
  const std::vector<Finalist> finalists = finalists_of(study);
  if (study.spec.retest) json.push_back({"retest", retest_json(finalists)});
  if (finalists.empty()) return json;
  const statistics::Estimate& fresh = finalists.front().fresh;
  List values;
  for (const Run& run : trial.runs) {
    if (completed_values(trial, true).contains(run.seed)) values.emplace_back(run.values.front());
  }
  const Map of_retest{{"search_value", trial.values.front()},
                      {"value", fresh.mean},
                      {"values", values},
                      {"spread", fresh.spread},
                      {"n", fresh.n},
                      {"missing", std::ssize(trial.runs) - trial.repeats() - fresh.n}};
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

std::string trials_table(const StudyView& study) {
  std::vector<Trial> trials;
  Strings params;
  study.for_each_trial(
      [&](const Trial& trial) { add_names(trials.emplace_back(trial).params, params); });
  // What is the same in every row only gets in the way.
  std::erase_if(params, [&](const std::string& name) {
    return trials.size() > 1 && std::ranges::all_of(trials, [&](const Trial& trial) {
             return field_or_null(trial.params, name) == field_or_null(trials.front().params, name);
           });
  });
  const bool has_variants = !study.spec.variants.empty();
  if (has_variants) params = {"variant"};

  std::vector<Strings> rows{{"trial", "state"}};
  for (const Objective& objective : study.spec.objectives) rows[0].push_back(objective.metric);
  rows[0].insert(rows[0].end(), {"steps", "time"});
  rows[0].insert(rows[0].end(), params.begin(), params.end());
  rows[0].emplace_back("reason");
  for (const Trial& trial : trials) {
    const Run run = overall_run(trial);
    Strings& row = rows.emplace_back(Strings{std::to_string(trial.id), name_of(trial.state)});
    for (std::size_t index = 0; index < study.spec.objectives.size(); ++index)
      row.push_back(trial.repeats() > 1 && !trial.values.empty()
                        ? describe(estimate_of(trial, index), trial.repeats())
                        : brief(objective_value(trial, index)));
    row.push_back(std::to_string(run.steps));
    row.push_back(is_finished(run.state) ? format_duration(from_seconds(run.seconds)) : "-");
    for (const std::string& name : params)
      row.push_back(has_variants ? trial.variant : brief(field_or_null(trial.params, name)));
    row.push_back(run.reason);
  }
  return format_table(rows);
}

void write_trials_csv(const StudyView& study, const std::function<void(std::string_view)>& write) {
  Strings params;
  Strings metrics;
  bool has_repeats = false;
  study.for_each_trial([&](const Trial& trial) {
    has_repeats = has_repeats || trial.repeats() > 1;
    add_names(trial.params, params);
    add_names(metrics_of(overall_run(trial)), metrics);
  });
  const std::size_t objectives = study.spec.objectives.size();
  Strings header{"id", "state", "value"};
  for (std::size_t index = 1; index < objectives; ++index)
    header.push_back("value_" + std::to_string(index + 1));
  header.insert(header.end(), {"steps", "attempts", "variant", "reason", "dir"});
  if (has_repeats) header.insert(header.end(), {"spread", "n", "missing"});
  add_columns(params, "params.", header);
  add_columns(metrics, "metrics.", header);
  write(csv_row(List(header.begin(), header.end())));

  study.for_each_trial([&](const Trial& trial) {
    const Run run = overall_run(trial);
    List row{trial.id, name_of(trial.state)};
    for (std::size_t index = 0; index < objectives; ++index)
      row.push_back(objective_value(trial, index));
    row.insert(row.end(), {run.steps, run.attempts, trial.variant, run.reason, run.folder});
    if (has_repeats)
      row.insert(row.end(), {estimate_of(trial).spread, estimate_of(trial).n, missing_runs(trial)});
    for (const std::string& name : params) row.push_back(field_or_null(trial.params, name));
    const Map own = metrics_of(run);
    for (const std::string& name : metrics) row.push_back(field_or_null(own, name));
    write(csv_row(row));
  });
}

}  // namespace assay
