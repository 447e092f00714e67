#pragma once

#include "driver/view/study_view.hpp"

namespace assay {

std::string trials_table(const StudyView& study);

}  // namespace assay
