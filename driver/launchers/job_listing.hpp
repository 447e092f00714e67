#pragma once

#include <string>
#include <vector>

#include "driver/launchers/scheduler.hpp"

// Reads what a site's own `list` command prints, by the options of the batch launcher.
namespace assay {

void check_listing_pattern(const std::string& pattern);  // Throws UsageError.

// The jobs whose names start with `prefix`, named by the rest. A state that the options do not name
// counts as running. Throws Error if the listing cuts names short, since jobs would then seem gone.
std::vector<Job> read_listing(const std::string& text, const Value& options,
                              const std::string& prefix);

}  // namespace assay
