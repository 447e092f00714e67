#include "driver/core/values.hpp"

#include <algorithm>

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
  run.peak.reset();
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
  if (run.steps > 0) run.peak = value_by(Use::Best, run, histories.front(), objectives.front());
}

double value_by(Use use, const Run& run, const MetricHistory& history, const Objective& objective) {
  const Sample* last = last_report(run, objective.metric);
  return history.summarize(use, objective.direction,
                           (last != nullptr ? *last : history.curve.back()).value);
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
    // One that `max_steps` ended has done all that was asked of it.
    const bool is_whole =
        run.state == TrialState::Completed || (run.stop && run.stop->cause == StopCause::MaxSteps);
    if (run.is_retest == of_retest && is_whole && !run.values.empty())
      values[run.seed] = run.values.front();
  }
  return values;
}

const Sample* last_report(const Run& run, const std::string& metric) {
  const auto last = run.metrics.find(metric);
  return last != run.metrics.end() ? &last->second : nullptr;
}

bool has_every_parameter(const Space& space, const Trial& trial) {
  const auto is_given = [&](const Parameter& parameter) {
    // Rows may leave a key out, and a condition may leave the whole parameter out.
    return parameter.condition || parameter.outputs.size() > 1 ||
           find_field(trial.params, space.names[parameter.outputs.front()]) != nullptr;
  };
  return std::ranges::all_of(space.parameters, is_given);
}

Observation observation_of(const Trial& trial) {
  const Run& typical = *std::ranges::find(trial.runs, trial.state, &Run::state);
  Observation observation{.trial = trial.id,
                          .params = trial.params,
                          .key = trial.key,
                          .state = trial.state,
                          .values = trial.values,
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
  return observation;
}

Curve mean_of_bests(const std::vector<Curve>& curves, Direction direction) {
  if (curves.empty() || std::ranges::any_of(curves, &Curve::empty)) return {};
  Curve mean =
      *std::ranges::min_element(curves, {}, [](const Curve& curve) { return curve.back().step; });
  for (Sample& sample : mean) sample.value = 0;
  for (const Curve& curve : curves) {
    auto next = curve.begin();
    double best = next->value;
    for (Sample& sample : mean) {
      for (; next != curve.end() && next->step <= sample.step; ++next) {
        if (is_better(direction, next->value, best)) best = next->value;
      }
      sample.value += best / static_cast<double>(curves.size());
    }
  }
  return mean;
}

}  // namespace assay::core
