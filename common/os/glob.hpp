#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"

// Patterns as a shell has them, in which `**` stands for any number of folders.
namespace assay {

inline constexpr int kDeepestFolder = 16;

// The paths that an absolute pattern matches, in natural order. `**` follows no link.
Strings find_paths(const std::string& pattern);

// The folder before the pattern's first wildcard, or that of the one path that it names.
std::string fixed_folder_of(const std::string& pattern);

// Whether the pattern would match that path, if it were there.
bool could_match(const std::string& pattern, const std::string& path);

// What is in a folder that may be gone or closed to this user, in natural order.
Strings visible_names(const std::string& folder);

}  // namespace assay
