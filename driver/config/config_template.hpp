#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/model/run_spec.hpp"
#include "driver/config/document.hpp"

namespace assay::config {

// The document as text, with a piece of its own for each node that a parameter replaces. Everything
// else reads back as it did, in any YAML or JSON reader. Comments go, and aliases are written out.
// Throws UsageError if one such node lies inside another.
std::vector<ConfigPiece> template_of(const Node& document,
                                     const std::map<const Node*, std::string>& parameters,
                                     bool as_json);

}  // namespace assay::config
