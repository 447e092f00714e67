#include "common/formats/protobuf.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <array>

namespace assay::protobuf {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr int kKindBits = 3;

CodedInputStream stream_of(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

void require(bool condition) {
  if (!condition) throw Malformed("it is not a protocol buffer");
}

std::string varint(std::uint64_t value) {
  std::array<std::uint8_t, 10> buffer{};
  return {buffer.data(), CodedOutputStream::WriteVarint64ToArray(value, buffer.data())};
}

std::string tag(int number, Field::Kind kind) { return varint(number << kKindBits | kind); }

template <class Number>
std::string raw(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::optional<Field> take_field(std::string_view& message) {
  if (message.empty()) return std::nullopt;
  CodedInputStream stream = stream_of(message);
  const std::uint32_t key = stream.ReadTag();
  const std::uint32_t kind = key & ((1 << kKindBits) - 1);
  require(key >> kKindBits != 0 && (kind <= Field::Delimited || kind == Field::Fixed32));
  Field field{static_cast<int>(key >> kKindBits), static_cast<Field::Kind>(kind)};
  int start = stream.CurrentPosition();
  std::uint32_t word = 0;
  if (kind == Field::Varint) {
    require(stream.ReadVarint64(&field.bits));
  } else if (kind == Field::Fixed64) {
    require(stream.ReadLittleEndian64(&field.bits));
  } else if (kind == Field::Fixed32) {
    require(stream.ReadLittleEndian32(&word));
    field.bits = word;
  } else {
    require(stream.ReadVarint32(&word) && word <= message.size());
    start = stream.CurrentPosition();
    require(stream.Skip(static_cast<int>(word)));
  }
  field.bytes = message.substr(start, stream.CurrentPosition() - start);
  message.remove_prefix(stream.CurrentPosition());
  return field;
}

std::uint64_t take_varint(std::string_view& bytes) {
  CodedInputStream stream = stream_of(bytes);
  std::uint64_t value = 0;
  require(stream.ReadVarint64(&value));
  bytes.remove_prefix(stream.CurrentPosition());
  return value;
}

std::string integer(int number, std::int64_t value) {
  return tag(number, Field::Varint) + varint(value);
}

std::string float32(int number, float value) { return tag(number, Field::Fixed32) + raw(value); }

std::string float64(int number, double value) { return tag(number, Field::Fixed64) + raw(value); }

std::string bytes(int number, std::string_view value) {
  return tag(number, Field::Delimited).append(varint(value.size())).append(value);
}

}  // namespace assay::protobuf
