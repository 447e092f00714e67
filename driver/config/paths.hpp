#pragma once

#include <string_view>
#include <vector>

#include "driver/config/document.hpp"

namespace assay::config {

// What a path such as `a.b`, `a[2]`, `a[1:-1].b` or `a[name=age].b` selects. Throws UsageError,
// with the place where it leads nowhere, if that is nothing.
std::vector<const Node*> select(const Node& document, std::string_view path);

}  // namespace assay::config
