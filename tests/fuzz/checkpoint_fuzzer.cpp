#include <cstdint>

#include "common/base/error.hpp"
#include "executor/evaluation/checkpoints.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const std::string& path : assay::executor::listed_checkpoints(bytes))
    ASSAY_ASSERT(!path.empty());
  ASSAY_ASSERT(assay::executor::step_in_name(bytes, "round").value_or(0) >= 0);
  return 0;
}
