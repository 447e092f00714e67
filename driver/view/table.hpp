#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "common/space/value.hpp"

namespace assay {

// Aligned columns for a terminal. The first row is the header.
std::string format_table(const std::vector<Strings>& rows);

// The same for documents, with every cell as plain text. LaTeX needs no package.
std::string markdown_table(const std::vector<Strings>& rows);
std::string latex_table(const std::vector<Strings>& rows);

// Short enough to read at a glance: floats get six digits, and null is a dash.
std::string brief(const Value& value);

// Cut to at most `width` characters.
std::string fit(std::string_view line, std::size_t width);

}  // namespace assay
