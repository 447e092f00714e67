#pragma once

#include "tests/simulator/cluster.hpp"

// The studies that are simulated.
namespace assay::sim {

void draw_study(std::uint64_t seed, Cluster& cluster);

// Makes one change that `assay run` would accept, while no driver is up.
void edit_study(Random& random, Cluster& cluster);

}  // namespace assay::sim
