#pragma once

#include "driver/core/values.hpp"

// The part of the standings that a retest decides.
namespace assay::core {

struct Finalist {
  Trial trial;
  statistics::Estimate fresh;  // This is over its runs on the retest's seeds.
  statistics::Estimate gap;    // This is its value minus the winner's, seed by seed.
  std::optional<double> p;     // The gap's p-value is adjusted for the number of finalists.
  bool is_behind = false;      // It is worse than the winner beyond doubt.
  bool has_diverged = false;
};

// Ranks the retested trials by their fresh seeds, the winner first. The result is empty unless the
// retest has finished, and includes `leader`, the trial that must be among them.
std::vector<Finalist> rank_finalists(const Objective& objective, std::vector<Trial> retested,
                                     std::optional<TrialId> leader);

}  // namespace assay::core
