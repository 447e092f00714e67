#pragma once

#include "driver/study/locate.hpp"

namespace assay {

// Reads the study's `learn_from` into its spec, and notes what was used and what was left out.
// Throws UsageError for a source that is missing, damaged or of no use.
void load_sources(LoadedStudy& study);

}  // namespace assay
