#pragma once

#include "driver/core/standings.hpp"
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
  std::int64_t seeds = 0;  // It was to run on so many.

  // A mean over only some of the seeds may be one over the easy ones.
  bool may_win() const { return fresh.n == seeds; }
};

struct Retest {
  // The winner comes first. It is empty unless the retest has named one.
  std::vector<Finalist> finalists;
  std::string
      failure;  // It is set if the retest has finished, and its runs' failures left no winner.
};

// Ranks the eligible trials among `retested` by their fresh seeds. That needs the retest to have
// finished, and to include `leader`.
Retest rank_finalists(const Objective& objective, const Standings& standings,
                      std::vector<Trial> retested, std::optional<TrialId> leader);

}  // namespace assay::core
