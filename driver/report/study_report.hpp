#pragma once

#include <string>

#include "driver/report/study_view.hpp"

namespace assay {

// The study's result.json, and the JSON of `status` and `run`. With one objective these four
// read counters and single rows only.
Map status_json(const StudyView& study);
std::string status_text(const StudyView& study);
Value winners_json(const StudyView& study);  // An object or null, or a list for several objectives.
std::string winners_text(const StudyView& study);

// What `run` prints at the end.
std::string closing_summary(const StudyView& study);

}  // namespace assay
