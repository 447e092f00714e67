#include "common/base/encoding.hpp"

#include <iconv.h>

#include <cstdint>

namespace assay {

const char* wide_encoding(std::string_view opening) {
  if (opening.starts_with("\xff\xfe")) return "UTF-16LE";
  if (opening.starts_with("\xfe\xff")) return "UTF-16BE";
  if (opening.size() < 2 || (opening[0] == '\0') == (opening[1] == '\0')) return nullptr;
  return opening[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
}

namespace {

std::string take_converted(std::string& bytes, const char* from, const char* to) {
  iconv_t converter = ::iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return "";
  std::string text(3 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  text.resize(text.size() - out_left);
  bytes.erase(0, bytes.size() - in_left);
  return text;
}

}  // namespace

std::string take_as_utf8(std::string& bytes, const char* encoding) {
  return take_converted(bytes, encoding, "UTF-8");
}

std::string from_utf8(std::string text, const char* encoding) {
  return take_converted(text, "UTF-8", encoding);
}

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  std::string text = take_as_utf8(bytes, encoding);
  return bytes.empty() ? std::optional(std::move(text)) : std::nullopt;
}

std::optional<std::string> narrow_to_utf8(const std::string& bytes) {
  const auto text = to_utf8(bytes, "UTF-8");
  return text ? text : to_utf8(bytes, "WINDOWS-1252");
}

}  // namespace assay
