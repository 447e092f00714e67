#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "common/base/error.hpp"
#include "common/metrics/alternatives.hpp"
#include "common/metrics/kept_log.hpp"
#include "common/metrics/pattern_offers.hpp"

namespace {

assay::KeptReading read(std::string_view bytes, std::size_t block_size,
                        std::vector<assay::SeriesChoice> choices = {}) {
  for (assay::SeriesChoice& choice : choices) choice.basis = assay::SeriesChoice::Basis::Pinned;
  assay::PointStream points({.metrics = {.names = {"loss", "val loss", "a", "p"},
                                         .rules = {{"p", {.pattern = R"(p(?P<step>\d*) (\S+))"}}},
                                         .bare_number = "loss",
                                         .objectives = {"loss"}},
                             .choices = std::move(choices)});
  assay::OutputReader reader(points);
  for (std::size_t at = 0; at < bytes.size(); at += block_size)
    reader.feed(assay::Channel::Stdout, bytes.substr(at, block_size));
  reader.finish(true);
  assay::KeptReading kept{.proposals = reader.proposals(), .doubts = reader.doubts()};
  kept.add(points.take_points());
  assay::find_alternatives(reader.metrics()[0].adviser(), reader.metrics()[0].rule());
  reader.advice_on("loss");
  return kept;
}

bool is_same(const assay::Point& one, const assay::Point& other) {
  return one.name == other.name && std::isfinite(one.step) && one.step == other.step &&
         std::bit_cast<std::uint64_t>(one.value) == std::bit_cast<std::uint64_t>(other.value);
}

}  // namespace

// Steps are finite, and how the bytes are split makes no difference, to a proposed or a pinned
// rule.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const assay::KeptReading whole = read(bytes, size + 1);
  ASSAY_ASSERT(std::ranges::equal(whole.points, read(bytes, size % 7 + 1).points, is_same));
  ASSAY_ASSERT(std::ranges::equal(read(bytes, size + 1, whole.proposals).points,
                                  read(bytes, size % 5 + 1, whole.proposals).points, is_same));
  assay::offer_patterns(bytes, "acc");
  return 0;
}
