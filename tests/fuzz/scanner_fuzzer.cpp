#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "common/base/error.hpp"
#include "common/metrics/output_scanner.hpp"

namespace {

std::vector<assay::Point> scan(std::string_view bytes, std::size_t block_size) {
  assay::PointStream points;
  assay::OutputScanner scanner(
      {{"loss", "val loss", "a"}, "", {{"p", R"(p(?P<step>\d*) (\S+))"}}, "loss"}, points);
  for (std::size_t at = 0; at < bytes.size(); at += block_size)
    scanner.feed(assay::Channel::Stdout, bytes.substr(at, block_size));
  scanner.finish(true);
  return points.take_points();
}

}  // namespace

// Steps are finite, and how the bytes are split makes no difference.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  ASSAY_ASSERT(std::ranges::equal(
      scan(bytes, size + 1), scan(bytes, size % 7 + 1), [](const auto& a, const auto& b) {
        return a.name == b.name && std::isfinite(a.step) && a.step == b.step &&
               std::bit_cast<std::uint64_t>(a.value) == std::bit_cast<std::uint64_t>(b.value);
      }));
  return 0;
}
