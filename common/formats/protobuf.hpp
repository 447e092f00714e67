#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/error.hpp"

// Messages field by field, on protobuf's coded streams. Generated classes would copy each tensor,
// and allocate for as many elements as a file claims to hold.
namespace assay::protobuf {

static_assert(std::endian::native == std::endian::little);

class Malformed : public Error {
 public:
  using Error::Error;
};

struct Field {
  enum Kind { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

  int number = 0;
  Kind kind = Varint;
  std::uint64_t bits = 0;
  std::string_view bytes;  // What follows the tag and any length, so packed or not reads alike.

  std::int64_t as_integer() const { return static_cast<std::int64_t>(bits); }
  double as_double() const { return std::bit_cast<double>(bits); }
  float as_float() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
};

// These remove what they read, and throw Malformed.
std::optional<Field> take_field(std::string_view& message);
std::uint64_t take_varint(std::string_view& bytes);

// Each gives one encoded field. A message is its fields, joined.
std::string integer(int number, std::int64_t value);
std::string float32(int number, float value);
std::string float64(int number, double value);
std::string bytes(int number, std::string_view value);

}  // namespace assay::protobuf
