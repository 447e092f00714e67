#pragma once

#include <map>

#include "optimizers/models/record.hpp"

namespace assay {

// The losses of the trials that have reached one rung, in order of their places in a list of
// records.
using RungLosses = std::vector<std::pair<std::size_t, double>>;

// All rungs from `first_step` on, by their steps, and at infinity the final losses. A trial that
// ended by itself keeps its loss at the rungs that it did not reach, and a bad one is the worst at
// the first of those.
std::map<double, RungLosses> losses_by_rung(const Records& records, double first_step);

}  // namespace assay
