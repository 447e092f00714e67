#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/core/values.hpp"
#include "driver/store/store.hpp"

// A trial's runs, taken together.
namespace assay {

// One run that stands for all repeats: their mean metrics, steps and time, and all their attempts.
Run overall_run(const Trial& trial);

// The trial as if it had only this run.
Trial with_only(const Trial& trial, std::int64_t repeat);

// Of the runs with that seed and fold, as far as those are given, the first that failed, or else
// the first. Throws UsageError.
std::int64_t choose_repeat(const Trial& trial, std::optional<std::int64_t> seed,
                           const std::string& fold);

// Where the curves that go with the run's value are stored.
RunId points_of(const Trial& trial, RunId id);

// At each step, the mean of the repeats that reported there.
Curve mean_curve(Store& store, const Trial& trial, const std::string& metric);

// Of the repeats that have given a value.
statistics::Estimate estimate_of(const Trial& trial, std::size_t objective = 0);

// "0.21 ± 0.013 (n=5)", and "(n=4 of 5)" if fewer than expected have a value.
std::string describe(const statistics::Estimate& estimate, std::int64_t expected);

// "0.4990 ± 0.0025": the mean goes no further than the spread's second digit.
std::string mean_and_spread(const statistics::Estimate& estimate);

}  // namespace assay
