#pragma once

#include "driver/recovery/orphans.hpp"

namespace assay {

// Ends every driver, job and process that the study started, and nothing else.
Sweep clean_study(const std::string& dir, bool dry_run, Strings& warnings);

}  // namespace assay
