#pragma once

#include "common/metrics/printed_series.hpp"

namespace assay {

inline constexpr std::size_t kMostPrintedSeries = 64;

// Groups the values that `stated` selects by the wording of their lines. A series may consist of
// several such groups, or of a part of one.
std::vector<PrintedSeries> group_by_form(const Excerpt& excerpt, const ReadingRule& stated);

}  // namespace assay
