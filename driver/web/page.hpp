#pragma once

#include <string_view>

namespace assay::web {

// One HTML file with its script and styles inside. Empty in a build without the page.
std::string_view page();

// A report's data take the place of this.
inline constexpr std::string_view kPlaceOfData = "<!--data-->";

}  // namespace assay::web
