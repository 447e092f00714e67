#pragma once

#include <cstdint>

namespace assay {

using TrialId = std::int64_t;     // From 0, without gaps.
using AttemptId = std::int64_t;   // From 1, rising, across the whole study.
using ExecutorId = std::int64_t;  // From 1, never reused.
using Epoch = std::int64_t;       // Counts the drivers that have owned the study.

}  // namespace assay
