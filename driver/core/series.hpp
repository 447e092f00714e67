#pragma once

#include <vector>

#include "driver/core/state.hpp"

// Keeps all the runs of a study to one series of each metric.
namespace assay::core {

// False if the point belongs to a lesser series than the study's, and is to be dropped. A better
// series becomes the study's, and what other runs reported from the old one is erased. The point's
// value is brought to the study's printed unit.
bool admit_point(State& state, RunId id, Point& point);

// Whether the run's first objective is in the series and unit that the other runs have, so that a
// rule may judge it by them.
bool is_comparable(const State& state, RunId id);

// What the run's executor is told of the study's choices.
std::vector<SeriesChoice> choices_for(const State& state, const Trial& trial);

// Why a run with these notes lacks an objective that it did report. Empty if it does not.
std::string explain_lesser_series(const State& state, const std::vector<SeriesNote>& notes);

// Tells the user which series were read and what is in doubt, once for each.
void tell_of_series(State& state, const Trial& trial, const std::vector<SeriesNote>& notes);

}  // namespace assay::core
