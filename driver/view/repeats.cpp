#include "driver/view/repeats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/model/study_spec.hpp"
#include "driver/view/table.hpp"

namespace assay {

Run overall_run(const Trial& trial) {
  if (core::has_earlier_result(trial)) {
    Run run = overall_run(core::as_before_retry(trial));
    run.reason = "it is run again, and this result stands until there is a new one";
    return run;
  }
  const std::int64_t repeats = trial.repeats();
  if (repeats == 1) return trial.runs.front();
  Run all = *std::ranges::find(trial.runs, trial.state, &Run::state);
  all.seed = trial.runs.front().seed;
  all.folder = folder_of_trial(trial.id);
  all.metrics.clear();
  all.steps = all.attempts = 0;
  all.seconds = 0;
  std::map<std::string, double> counts;
  double counted = 0;
  for (const Run& run : trial.runs) {
    if (run.is_retest) continue;
    all.attempts += run.attempts;
    all.usage.raise_to(run.usage);
    if (run.state == TrialState::Failed && trial.state != TrialState::Failed) {
      if (all.reason.empty())
        all.reason = fmt::format("the run with {} failed: {}", name_of_run(trial, run), run.reason);
      continue;
    }
    all.steps = std::max(all.steps, run.steps);
    if (run.attempts > 0) all.seconds += (run.seconds - all.seconds) / ++counted;
    for (const auto& [name, sample] : run.metrics) {
      Sample& mean = all.metrics[name];
      mean = {std::max(mean.step, sample.step),
              mean.value + (sample.value - mean.value) / ++counts[name]};
    }
  }
  return all;
}

Trial with_only(const Trial& trial, std::int64_t repeat) {
  Trial alone = trial;
  alone.runs = {trial.runs.at(repeat)};
  Run& run = alone.runs.front();
  run.is_retest = false;
  alone.state = run.state;
  alone.values = run.values;
  return alone;
}

std::int64_t choose_repeat(const Trial& trial, std::optional<std::int64_t> seed,
                           const std::string& fold) {
  std::optional<std::int64_t> chosen;
  Strings seeds;
  Strings folds;
  for (const Run& run : trial.runs) {
    if (!is_listed(std::to_string(run.seed), seeds)) seeds.push_back(std::to_string(run.seed));
    if (!is_listed(run.fold, folds)) folds.push_back(run.fold);
    if (seed.value_or(run.seed) != run.seed || (!fold.empty() && fold != run.fold)) continue;
    if (run.state == TrialState::Failed) return &run - trial.runs.data();
    if (!chosen) chosen = &run - trial.runs.data();
  }
  if (chosen) return *chosen;
  if (fold.empty() || is_listed(fold, folds))
    throw UsageError(fmt::format("trial {} has no run with seed {}. Its seeds are {}", trial.id,
                                 *seed, join(seeds, ", ")));
  throw UsageError(
      fmt::format("trial {} has no fold {}{}", trial.id, printable(fold, 100),
                  folds.front().empty() ? "" : ". Its folds are " + join(folds, ", ")));
}

RunId points_of(const Trial& trial, RunId id) {
  return trial.runs[id.repeat].earlier.empty() ? id : id.earlier();
}

Curve mean_curve(Store& store, const Trial& trial, const std::string& metric) {
  if (trial.repeats() == 1) return store.curve(points_of(trial, {trial.id, 0}), metric);
  std::map<double, std::pair<double, double>> sums;
  for (const RunId id : core::repeats_of(trial)) {
    for (const auto& [step, value] : store.curve(points_of(trial, id), metric)) {
      auto& [total, count] = sums[step];
      total += value;
      ++count;
    }
  }
  Curve mean;
  for (const auto& [step, sum] : sums) mean.push_back({step, sum.first / sum.second});
  return mean;
}

statistics::Estimate estimate_of(const Trial& trial, std::size_t objective) {
  if (core::has_earlier_result(trial)) return estimate_of(core::as_before_retry(trial), objective);
  std::vector<double> values;
  for (const Run& run : trial.runs) {
    if (!run.is_retest && objective < run.values.size()) values.push_back(run.values[objective]);
  }
  return statistics::estimate(values);
}

std::string mean_and_spread(const statistics::Estimate& estimate) {
  constexpr int kMostDecimals = 8;
  if (!estimate.mean || !estimate.spread) return brief(estimate.mean);
  const double decimals = 1 - std::floor(std::log10(*estimate.spread));
  if (!(decimals >= 0 && decimals <= kMostDecimals))
    return fmt::format("{} ± {:.2g}", brief(estimate.mean), *estimate.spread);
  return fmt::format("{0:.{2}f} ± {1:.{2}f}", *estimate.mean, *estimate.spread,
                     static_cast<int>(decimals));
}

std::string describe(const statistics::Estimate& estimate, std::int64_t expected) {
  return fmt::format("{} (n={}{})", mean_and_spread(estimate), estimate.n,
                     estimate.n < expected ? fmt::format(" of {}", expected) : "");
}

}  // namespace assay
