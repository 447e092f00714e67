#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

#include "common/base/text.hpp"

// Names for enumerators. An enum takes part by declaring, beside itself,
//   constexpr auto names_of(Colour) { return std::array{"red", "green"}; }
// in the order of its enumerators. Users and stored studies depend on these names.
namespace assay {

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr const char* name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <class Enum>
Strings all_names() {
  const auto names = names_of(Enum{});
  return Strings(names.begin(), names.end());
}

}  // namespace assay
