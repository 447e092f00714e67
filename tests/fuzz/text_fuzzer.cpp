#include <cstdint>

#include "tests/fuzz/formats.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  assay::fuzz::check_parser("csv", bytes);
  assay::fuzz::check_parser("json", bytes);
  assay::fuzz::transcript_of(assay::make_parser, bytes, 16);
  return 0;
}
