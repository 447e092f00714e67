#pragma once

#include <optional>
#include <string>

#include "driver/init/script_options.hpp"

namespace assay::init {

// An option that is worth tuning.
struct Tunable {
  ScriptOption option;
  Value form;   // As a study's `parameters` have it.
  Value start;  // The script's own value, or else a usual one.
  std::string reason;
};

// Nothing unless its name is that of a usual hyperparameter.
std::optional<Tunable> propose_range(const ScriptOption& option);

}  // namespace assay::init
