#pragma once

#include <string_view>
#include "common/space/value.hpp"
#include "driver/core/study_machine.hpp"

namespace assay {

inline constexpr std::size_t kLongestRequestBytes = 1 << 20;

// Answers one line of `assay ask-tell`. A bad one gets an error, and changes nothing.
Map answer_request(StudyMachine& machine, std::string_view line);

}  // namespace assay
