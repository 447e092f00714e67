#pragma once

#include "common/metrics/printed_series.hpp"

namespace assay {

// Splits off the values after the last step of a curve. Their lines look like the curve's, but may
// be about other data or other weights.
std::optional<PrintedSeries> take_closing_values(const Excerpt& excerpt, PrintedSeries& series);

}  // namespace assay
