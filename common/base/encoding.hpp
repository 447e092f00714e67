#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// Null for UTF-8. Without a byte order mark, UTF-16 shows by the zero half of its first letter.
const char* wide_encoding(std::string_view opening);

// Converts and removes as much of `bytes` as is whole and valid. A byte order mark is kept.
std::string take_as_utf8(std::string& bytes, const char* encoding);

// The way back, for valid text.
std::string from_utf8(std::string text, const char* encoding);

// Nothing unless all of it is valid.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding);

// As it is if it is UTF-8, else read as Windows-1252.
std::optional<std::string> narrow_to_utf8(const std::string& bytes);

}  // namespace assay
