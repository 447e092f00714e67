#pragma once

#include "common/metrics/alternatives.hpp"

namespace assay {

// Returns the curves that patterns read beside or below `name`, for a log in which the scanner
// finds no value of it. Each pattern has been applied, and no two give the same numbers.
std::vector<Alternative> offer_patterns(std::string_view output, const std::string& name);

}  // namespace assay
