#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "driver/results/standings.hpp"
#include "driver/view/study_view.hpp"

// The JSON documents that the page is made from. driver/page/src/api.ts gives their shapes.
namespace assay::web {

// With more trials than this, half of the rows are the latest trials, and half the best of the
// rest.
inline constexpr std::size_t kMostRows = 20'000;
inline constexpr std::size_t kMostPointsPerCurve = 400;

// Returns how the attempt ended. Without a recorded end, it is "open", "unwatched" if no driver
// hears from it and it may still run, or "orphaned" if it ended while no driver was alive.
std::string ending_of(const StudyView& study, const Attempt& attempt);
std::set<TrialId> unwatched_trials(const StudyView& study);

Map study_document(const StudyView& study);
Map importance_document(const StudyView& study);
Map timeline_document(const StudyView& study);

struct Listing {
  std::vector<Outcome> trials;  // Sorted by id.
  Map savings;
};
Listing list_trials(const StudyView& study);
Map trials_document(const StudyView& study, const Listing& listing);

// A brief document, for a report, has thinner curves, fewer files and no list of packages.
Map trial_document(const StudyView& study, const Outcome& trial, bool is_brief);

// Returns the end of a run's output, as a terminal would show it. Nothing outside the study is
// read.
Map log_document(const StudyView& study, const Outcome& trial, const RunOutcome& run,
                 std::size_t most_bytes);

// Thins a curve, keeping its ends and extremes. Returns {"of": the original number of points,
// "points": [[step, value], ...]}.
Map thinned(const Curve& curve, std::size_t most_points);
Map curves_document(const StudyView& study, const std::vector<Outcome>& trials,
                    const std::string& metric, std::size_t most_points);

// Rounds to as many digits as a plot shows. Whole numbers become integers.
Value rounded(double number);

}  // namespace assay::web
