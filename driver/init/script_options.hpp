#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"
#include "common/space/value.hpp"

// The options that a script takes, from its answer to --help.
namespace assay::init {

struct ScriptOption {
  enum class Kind { Unknown, Integer, Float, Other };  // `Other` takes no value, or several.

  Strings flags;
  Kind kind = Kind::Unknown;
  Value preset;  // Null if it has no default, or none is known.
  List choices;
  bool is_required = false;
  bool is_described = false;  // Its parser has described it, so a default would be known.
  bool joins_value = false;   // It is written `--lr=0.1`.

  const std::string& flag() const;  // The longest.
  std::string name() const;         // `batch_size` for `--batch-size`.
  Strings with_value(const std::string& value) const;
};

// `output` is help text, or holds the line that the Python module prints in its place.
std::vector<ScriptOption> parse_options(std::string_view output);

// A number if the text is one.
Value value_of_word(std::string_view word);

// Takes the option and its value out of `command`, and returns that value.
std::optional<std::string> take_option(Strings& command, const ScriptOption& option);

}  // namespace assay::init
