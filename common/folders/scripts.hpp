#pragma once

#include <string>

#include "common/base/text.hpp"

// The script files that a command names. What they import is not looked at.
namespace assay {

bool is_script_name(std::string_view word);

// Changes when one of them is edited. Empty if the command names none.
std::string fingerprint_scripts(const Strings& words, const std::string& work_dir);

}  // namespace assay
