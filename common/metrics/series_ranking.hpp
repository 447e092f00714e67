#pragma once

#include <span>

#include "common/metrics/printed_series.hpp"

// Which of the series of one name a user is likeliest to mean.
namespace assay {

// Marks the series that only repeat another, and sorts all with the likeliest first.
void rank_series(std::vector<PrintedSeries>& all);

// Checks whether a closing value repeats one of the curve, such as that of its best step.
bool recalls(const PrintedValue& value, std::span<const PrintedValue> curve);

// Checks whether a user could just as well mean `other`, although `chosen` ranks before it.
bool is_as_likely(const PrintedSeries& other, const PrintedSeries& chosen);

}  // namespace assay
