#pragma once

#include "driver/core/state.hpp"

// What differs when a run is several processes.
namespace assay::core {

// Free slots for one run, on as few executors as possible. There must be enough.
std::vector<Rank> places_for_run(const State& state);

// host:port by rank. Empty until all are ready, and once one has ended.
Strings peers_of(const State& state, const Attempt& attempt);

// Of a rank's points, those that stand for the run: the lead rank's, or means that are now whole.
std::vector<Point> points_for_run(State& state, const Attempt& attempt, std::int64_t rank,
                                  const std::vector<Point>& points);

// Means of the points that only some ranks have reported, if all of them have succeeded.
std::vector<Point> partial_means(const State& state, const Attempt& attempt);

// Notes how a rank ended, if that says more than the others' endings have.
void weigh_ending(Attempt& attempt, std::int64_t rank, const Member& member,
                  const Outcome& outcome);

}  // namespace assay::core
