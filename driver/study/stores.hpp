#pragma once

#include "driver/study/locate.hpp"

namespace assay {

// Asks each remote store that the study names whether it may be read, and throws UsageError if not.
// An outage becomes a warning, and so does a refusal where trials run on other hosts.
void probe_stores(LoadedStudy& study);

}  // namespace assay
