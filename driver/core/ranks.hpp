#pragma once

#include "driver/core/fleet.hpp"
#include "driver/core/track.hpp"

// What differs when a run is several processes.
namespace assay::core {

// The host and port of each rank. It is empty until all are ready, and once one has ended.
Strings peers_of(const Fleet& fleet, const Attempt& attempt);

// Of a rank's points, those that stand for the run: the lead rank's, or means that are now whole.
std::vector<Point> points_for_run(const Resources& resources, Curves& curves,
                                  const Attempt& attempt, std::int64_t rank,
                                  const std::vector<Point>& points);

// Means of the points that only some ranks have reported, if all of them have succeeded.
std::vector<Point> partial_means(const Curves& curves, const Attempt& attempt);

// Notes how a rank ended, if that says more than the others' endings have.
void weigh_ending(Attempt& attempt, std::int64_t rank, const LiveExecutor& executor,
                  const Outcome& outcome);

}  // namespace assay::core
