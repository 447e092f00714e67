#pragma once

#include <string>

#include "driver/view/study_view.hpp"

namespace assay::web {

// The page with its data inside. Curves are thinned and trials' details left out to keep it small
// enough to mail. Throws Error in a build without the page.
std::string report_of(const StudyView& study, bool with_logs);

}  // namespace assay::web
