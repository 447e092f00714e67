#include <cstdint>

#include "common/wire/codec.hpp"

// Any bytes are either refused, or a message that survives another trip.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  assay::decode_all(bytes);
  std::string again;
  try {
    again = assay::encode(assay::decode(bytes));
  } catch (const assay::MalformedMessage&) {
    return 0;
  }
  ASSAY_ASSERT(assay::encode(assay::decode(again)) == again);
  return 0;
}
