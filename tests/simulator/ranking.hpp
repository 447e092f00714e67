#pragma once

#include "tests/simulator/cluster.hpp"

// A plain ranking by the rules of docs/winner.md, which shares no code with the driver's.
namespace assay::sim {

bool is_in_study(const StudySpec& spec, const Trial& trial);

// The best trial by the first objective comes first. With several, the rest of the front follows.
std::vector<const Trial*> unbeaten_trials(const Cluster& cluster);

std::optional<TrialId> winner_of_retest(const Cluster& cluster);

}  // namespace assay::sim
