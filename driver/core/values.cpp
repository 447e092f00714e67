#include "driver/core/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace assay::core {
namespace {

// A rung counts once every run that is still on its way has passed it.
Curve mean_rung_values(const Trial& trial) {
  struct Sum {
    double total = 0;
    double count = 0;
    std::int64_t awaited = 0;
  };
  std::map<double, Sum> sums;
  std::int64_t awaited = 0;
  for (const Run& run : trial.runs) {
    if (run.is_retest || (run.state == TrialState::Failed && trial.state != run.state)) continue;
    const bool is_awaited = run.state != TrialState::Completed && run.state != TrialState::Failed;
    awaited += is_awaited ? 1 : 0;
    for (const auto& [step, value] : run.rung_values) {
      Sum& sum = sums[step];
      sum = {sum.total + value, sum.count + 1, sum.awaited + (is_awaited ? 1 : 0)};
    }
  }
  Curve rung_values;
  for (const auto& [step, sum] : sums) {
    if (sum.awaited == awaited) rung_values.push_back({step, sum.total / sum.count});
  }
  return rung_values;
}

Bindings bindings_of(const Trial& trial, const StudySpec& spec) {
  const std::map<std::string, double> metrics = final_metrics(trial);
  Bindings bindings;
  for (const std::string& name : spec.space.names) {
    const Value* value = find_field(trial.params, name);
    bindings.push_back(value != nullptr ? std::optional(*value) : std::nullopt);
  }
  for (const std::string& name : spec.required_metrics)
    bindings.push_back(metrics.contains(name) ? std::optional<Value>(metrics.at(name))
                                              : std::nullopt);
  return bindings;
}

// The least room that a feasible trial has left under any limit, as a number below zero.
double excess_of(const Trial& trial, const StudySpec& spec) {
  const Bindings bindings = bindings_of(trial, spec);
  double most = -INFINITY;
  for (const Expression& requirement : spec.requirements)
    most = std::max(most, requirement.excess(bindings));
  return most;
}

}  // namespace

std::vector<RunId> runs_of(const Trial& trial) {
  std::vector<RunId> ids;
  for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) ids.push_back(id);
  return ids;
}

std::vector<RunId> repeats_of(const Trial& trial) {
  std::vector<RunId> ids = runs_of(trial);
  std::erase_if(ids, [&](RunId id) { return trial.runs[id.repeat].is_retest; });
  return ids;
}

void evaluate(Run& run, const std::vector<MetricHistory>& histories,
              const std::vector<Objective>& objectives) {
  run.values.clear();
  run.peak = run.peak_step = std::nullopt;
  run.steps = std::ssize(histories.front().curve);
  std::vector<double> values;
  for (std::size_t index = 0; index < objectives.size(); ++index) {
    const Objective& objective = objectives[index];
    const bool timed = objective.metric == kSecondsMetric;
    // A stopped run would win on time without having done the work.
    if (timed ? run.stop.has_value() : histories[index].curve.empty()) return;
    values.push_back(timed ? run.seconds
                           : value_by(objective.use, run, histories[index], objective));
    if (!std::isfinite(values.back())) return;
  }
  run.values = std::move(values);
  if (run.steps == 0) return;
  const Objective& first = objectives.front();
  const Sample peak = std::ranges::min(
      windowed(histories.front(), first.window).curve, {},
      [&](const Sample& sample) { return to_loss(first.direction, sample.value); });
  run.peak = peak.value;
  run.peak_step = peak.step;
}

double value_by(Use use, const Run& run, const MetricHistory& history, const Objective& objective) {
  if (objective.window.is_set()) {
    const MetricHistory smooth = windowed(history, objective.window);
    return smooth.summarize(use, objective.direction, smooth.curve.back().value);
  }
  const Sample* last = last_report(run, objective.metric);
  return history.summarize(use, objective.direction,
                           (last != nullptr ? *last : history.curve.back()).value);
}

bool has_earlier_result(const Trial& trial) {
  return std::ranges::any_of(trial.runs,
                             [](const Run& run) { return !run.earlier.empty() && !run.is_retest; });
}

void restore_earlier_result(Run& run) {
  for (EarlierResult& result : std::exchange(run.earlier, {})) {
    run.state = result.state;
    run.reason = std::move(result.reason);
    run.stop = std::move(result.stop);
    run.values = std::move(result.values);
    run.peak = result.peak;
    run.peak_step = result.peak_step;
    run.metrics = std::move(result.metrics);
    run.steps = result.steps;
    run.seconds = result.seconds;
    run.rung_values = std::move(result.rung_values);
  }
}

Trial as_before_retry(Trial trial) {
  std::ranges::for_each(trial.runs, restore_earlier_result);
  aggregate(trial);
  return trial;
}

void aggregate(Trial& trial) {
  const auto any_is = [&](TrialState state) {
    return std::ranges::any_of(
        trial.runs, [&](const Run& run) { return run.state == state && !run.is_retest; });
  };
  for (const TrialState state :
       {TrialState::Running, TrialState::Queued, TrialState::Paused, TrialState::Diverged,
        TrialState::Stopped, TrialState::Completed, TrialState::Failed}) {
    trial.state = state;
    if (any_is(state)) break;
  }
  trial.values.clear();
  trial.peak.reset();
  if (has_earlier_result(trial)) {
    const Trial before = as_before_retry(trial);
    std::tie(trial.values, trial.peak) = std::tie(before.values, before.peak);
  }
  if (!gives_value(trial.state)) return;
  const auto counts = [](const Run& run) { return !run.values.empty() && !run.is_retest; };
  const auto valued = static_cast<double>(std::ranges::count_if(trial.runs, counts));
  for (const Run& run : trial.runs) {
    if (!counts(run)) continue;
    trial.values.resize(std::max(trial.values.size(), run.values.size()));
    for (std::size_t index = 0; index < run.values.size(); ++index) {
      trial.values[index] += run.values[index] / valued;
    }
    if (run.peak) trial.peak = trial.peak.value_or(0) + *run.peak / valued;
  }
}

statistics::BySeed completed_values(const Trial& trial, bool of_retest) {
  statistics::BySeed values;
  for (const Run& run : trial.runs) {
    if (run.is_retest != of_retest) continue;
    // One that `max_steps` ended has done all that was asked of it.
    const bool is_whole =
        run.state == TrialState::Completed || (run.stop && run.stop->cause == StopCause::MaxSteps);
    const auto folds = static_cast<double>(std::ranges::count(trial.runs, run.seed, &Run::seed));
    values[run.seed] += is_whole && !run.values.empty() ? run.values.front() / folds : NAN;
  }
  std::erase_if(values, [](const auto& entry) { return std::isnan(entry.second); });
  return values;
}

const Sample* last_report(const Run& run, const std::string& metric) {
  const auto last = run.metrics.find(metric);
  return last != run.metrics.end() ? &last->second : nullptr;
}

std::map<std::string, double> final_metrics(const Trial& trial) {
  std::map<std::string, std::vector<double>> reports;
  std::size_t runs = 0;
  for (const Run& run : trial.runs) {
    if (run.is_retest || (run.values.empty() && !trial.values.empty())) continue;
    ++runs;
    for (const auto& [name, sample] : run.metrics) reports[name].push_back(sample.value);
    for (const std::string_view name : kBuiltInMetrics) {
      if (const auto value = measured(run, name); value && !run.metrics.contains(std::string(name)))
        reports[std::string(name)].push_back(*value);
    }
  }
  std::map<std::string, double> means;
  for (const auto& [name, values] : reports) {
    const auto mean =
        static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L) / runs);
    if (values.size() == runs && !std::isnan(mean)) means[name] = mean;
  }
  return means;
}

void check_requirements(Trial& trial, const StudySpec& spec) {
  trial.unmet.clear();
  trial.shortfall.reset();
  if (has_earlier_result(trial)) {
    Trial before = as_before_retry(trial);
    check_requirements(before, spec);
    std::tie(trial.unmet, trial.shortfall) = std::tie(before.unmet, before.shortfall);
  }
  if (spec.requirements.empty() || !is_finished(trial.state)) return;
  const Strings names = spec.space.names + spec.required_metrics;
  const Bindings bindings = bindings_of(trial, spec);
  for (const Expression& requirement : spec.requirements) {
    Configuration inputs;
    Strings missing;
    for (const std::size_t input : requirement.inputs()) {
      if (bindings[input]) inputs.push_back({names[input], *bindings[input]});
      if (!bindings[input] && input >= spec.space.names.size()) missing.push_back(names[input]);
    }
    std::optional<bool> holds;
    const auto failure = failure_of([&] { holds = requirement.holds(bindings); });
    if (holds == false) {
      if (!trial.shortfall)
        trial.unmet =
            fmt::format("it fails `{}`, with {}", requirement.text(), describe(inputs, 6));
      trial.shortfall = trial.shortfall.value_or(0) + requirement.excess(bindings);
    } else if (!holds && trial.unmet.empty() && (failure || !missing.empty())) {
      trial.unmet = failure.value_or(fmt::format("it did not report {}, which `{}` needs",
                                                 join(missing, " or "), requirement.text()));
    }
  }
}

void check_against_study(Trial& trial, const StudySpec& spec) {
  check_requirements(trial, spec);
  trial.exact_key = trial.variant.empty() ? exact_key_of(trial.params) : trial.key;
  const std::string problem =
      failure_of([&] {
        if (trial.variant.empty() != spec.variants.empty())
          throw Error("it is of another kind of study");
        if (trial.variant.empty())
          trial.exact_key = exact_key_of(rebuild(spec.space, trial.params));
        const Variant* variant = find_variant(spec, trial.variant);
        if (!trial.variant.empty() && (variant == nullptr || key_of(*variant) != trial.key ||
                                       !is_identical(variant->params, trial.params)))
          throw Error("its variant has changed");
        std::set<std::string> folds;
        for (const Run& run : trial.runs) folds.insert(run.fold);
        if (folds != std::set(spec.folds.begin(), spec.folds.end()))
          throw Error("it ran on other folds");
      }).value_or("");
  // The space's messages end with advice on a value that is being asked for, which this one is not.
  trial.outdated = problem.substr(0, problem.rfind(". "));
}

std::int64_t runs_without_value(const Trial& trial, const StudySpec& spec) {
  const auto has_value = [](const Run& run) { return !run.is_retest && !run.values.empty(); };
  return std::max(trial.repeats(), spec.runs_per_trial()) -
         std::ranges::count_if(trial.runs, has_value);
}

bool was_stopped_for(const Trial& trial, std::initializer_list<StopCause> causes) {
  return std::ranges::any_of(trial.runs, [&](const Run& run) {
    return !run.is_retest && run.state == TrialState::Stopped && run.stop &&
           std::ranges::count(causes, run.stop->cause) > 0;
  });
}

Observation observation_of(const Trial& trial, const StudySpec& spec) {
  const Run& typical = *std::ranges::find(trial.runs, trial.state, &Run::state);
  Observation observation{.trial = trial.id,
                          .params = trial.params,
                          .key = trial.exact_key,
                          .state = trial.state,
                          .values = is_finished(trial.state) ? trial.values : std::vector<double>(),
                          .rung_values = mean_rung_values(trial),
                          .budget = typical.budget,
                          .parent = trial.parent,
                          .first_step = trial.first_step,
                          .is_blameless = true};
  const auto repeats = static_cast<double>(trial.repeats());
  for (const Run& run : trial.runs) {
    if (run.is_retest) continue;
    observation.reached += run.reached / repeats;
    observation.seconds += run.seconds / repeats;
    observation.has_reported = observation.has_reported || run.steps > 0;
    observation.is_blameless = observation.is_blameless && run.failures == 0;
  }
  // One that went to its end and still lacks a required metric has missed by a wide margin.
  const bool lacks_metric = !trial.unmet.empty() && trial.state == TrialState::Completed;
  observation.shortfall = trial.shortfall.value_or(lacks_metric ? 1 : 0);
  const bool lacks_runs = trial.state == TrialState::Completed &&
                          std::ranges::count(trial.runs, TrialState::Failed, &Run::state) > 0 &&
                          runs_without_value(trial, spec) > 0;
  const bool is_unhealthy = spec.objectives.front().use != Use::Best &&
                            trial.state == TrialState::Stopped &&
                            was_stopped_for(trial, {StopCause::Unhealthy});
  if (lacks_runs || is_unhealthy || trial.is_excluded()) {
    observation.state = TrialState::Failed;
    observation.is_blameless = trial.is_excluded() || (lacks_runs && observation.is_blameless);
    observation.values.clear();
  }
  if (!spec.requirements.empty() && is_finished(trial.state) && trial.unmet.empty())
    observation.excess = excess_of(trial, spec);
  if (observation.shortfall > 0) observation.excess = observation.shortfall;
  // What can never win must not set the pace that others are stopped by.
  if (observation.shortfall > 0 || trial.is_excluded()) {
    observation.rung_values.clear();
    return observation;
  }
  // The passes of several runs do not keep in step, so only a single run's are told apart.
  if (trial.repeats() == 1) observation.earlier_passes = typical.earlier_passes;
  observation.noise = typical.noise;
  observation.start_steps = typical.start_steps;
  return observation;
}

Curve mean_of_curves(const std::vector<Curve>& curves) {
  if (curves.empty() || std::ranges::any_of(curves, &Curve::empty)) return {};
  Curve mean =
      *std::ranges::min_element(curves, {}, [](const Curve& curve) { return curve.back().step; });
  for (Sample& sample : mean) sample.value = 0;
  for (const Curve& curve : curves) {
    auto latest = curve.begin();
    for (Sample& sample : mean) {
      while (latest + 1 != curve.end() && (latest + 1)->step <= sample.step) ++latest;
      sample.value += latest->value / static_cast<double>(curves.size());
    }
  }
  return mean;
}

}  // namespace assay::core
