#pragma once

#include "common/metrics/printed_series.hpp"

// What a series' values and their surroundings show, beyond the words of its own lines.
namespace assay {

// Finds the series' split from its headings, and whether it is of batches or shows a running mean.
void find_traits(PrintedSeries& series);

// A line that names no split may sum up the evaluation batches before it, and then gets their
// split.
void take_split_of_batches(PrintedSeries& series, const std::vector<PrintedSeries>& all);

// Checks whether each value of `summary` ends a run of many values of `parts` within one epoch.
// Those are then about single batches, whatever their lines say.
bool sums_up(const PrintedSeries& summary, const PrintedSeries& parts);

}  // namespace assay
