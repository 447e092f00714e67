#pragma once

#include "common/metrics/printed_series.hpp"

namespace assay {

// Checks whether `part` continues `series` in other words. Two groups that have values at the same
// steps measure different things.
bool continues(const PrintedSeries& part, const PrintedSeries& series);

}  // namespace assay
