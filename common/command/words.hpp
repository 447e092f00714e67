#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"

namespace assay {

// Splits at spaces and removes quotes and backslashes as a shell would, but expands nothing.
// Throws UsageError on an unclosed quote.
Strings split_words(std::string_view line);

// Text that a shell reads back as exactly these words.
std::string shell_quote(std::string_view word);

// The same, with no control character in it but newlines and tabs.
std::string shell_word(std::string_view word);
std::string shell_line(const Strings& words);

}  // namespace assay
