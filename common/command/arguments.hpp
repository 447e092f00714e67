#pragma once

#include "common/model/run_spec.hpp"

namespace assay {

// What {args} becomes: `--name=value` for each parameter that is not null or left out.
Strings spell_as_options(const CommandSpec& command, const Configuration& params);

// What {overrides} becomes: `name=value` for the same parameters, in Hydra's grammar.
Strings spell_as_overrides(const CommandSpec& command, const Configuration& params);

// What {name} becomes.
std::string spell_value(const CommandSpec& command, const Value& value);

// For a value that stands as an argument of its own. With `lists: words`, a list gives several.
bool is_spread(const CommandSpec& command, const Value& value);
Strings spell_as_words(const CommandSpec& command, const Value& value);

}  // namespace assay
