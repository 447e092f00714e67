#pragma once

#include <string>

#include "driver/report/study_view.hpp"

// One row per variant, baseline first, on the first objective. `delta` is variant minus baseline.
namespace assay {

List ablation_json(const StudyView& study);
std::string ablation_table(const StudyView& study);

}  // namespace assay
