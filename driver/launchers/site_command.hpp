#pragma once

#include <map>
#include <string>

#include "common/base/text.hpp"
#include "common/space/value.hpp"

// A command of a site's own scheduler, as a study writes it: one line, or a list of words.
namespace assay {

struct Filling {
  Strings words;         // Several become arguments of their own.
  bool is_asked = true;  // Otherwise any `words` are only what the scheduler would assume.
};
using Fillings = std::map<std::string, Filling, std::less<>>;

// Splits it into words, and then fills in its placeholders, so that a value stays one word. A part
// in parentheses is left out if it has a placeholder that is not asked for. Throws UsageError.
Strings fill_command(const Value& command, const Fillings& fillings);

bool has_placeholder(const Value& command, std::string_view name);

}  // namespace assay
