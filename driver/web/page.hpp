#pragma once

#include <string>
#include <string_view>

namespace assay::web {

// One HTML file with its script and styles inside. Empty in a build without the page.
std::string_view page();

// The same with a report's data in it, if there are any, and a mark if it shows several studies.
std::string page_with(const std::string& data, bool has_several);

}  // namespace assay::web
