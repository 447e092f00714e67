#pragma once

#include <array>
#include <string>

#include "driver/view/study_view.hpp"

namespace assay {

enum class TableFormat { Text, Markdown, Csv, Latex };
constexpr auto names_of(TableFormat) { return std::array{"text", "markdown", "csv", "latex"}; }

// In the study's order.
List ablation_json(const StudyView& study);

// The baseline, and then the largest effect first.
std::string ablation_table(const StudyView& study, TableFormat format = TableFormat::Text);

}  // namespace assay
