#include <cmath>
#include <cstdint>

#include "common/space/expression.hpp"

// Any text is either refused with a message, or has a value that JSON can hold.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using assay::List;
  static const assay::Strings names{"i", "f", "s", "l", "b", "n", "x", "m"};
  static const assay::Bindings values{3,    0.25,           "sgd",        List{1, 2},
                                      true, assay::Value(), std::nullopt, INT64_MIN};
  try {
    const auto result =
        assay::Expression({reinterpret_cast<const char*>(data), size}, names).evaluate(values);
    ASSAY_ASSERT(!result || std::isfinite(result->number().value_or(0)));
  } catch (const assay::Error& refusal) {
    ASSAY_ASSERT(refusal.what()[0] != '\0');
  }
  return 0;
}
