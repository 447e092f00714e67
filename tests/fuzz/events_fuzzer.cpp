#include <cstdint>

#include "common/formats/records.hpp"
#include "tests/fuzz/formats.hpp"

// Also as the payload of a sound record, which mutation alone would never get past the checksums.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  assay::fuzz::check_parser("events", bytes);
  assay::fuzz::check_parser("events", assay::frame_record(bytes));
  return 0;
}
