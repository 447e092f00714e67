#pragma once

#include <cstdint>
#include <ostream>

namespace assay::sim {

// Runs one study under the faults that the seed picks, and then without faults until it ends.
// Throws if a promise is broken. Returns how many messages its drivers handled.
std::int64_t simulate(std::uint64_t seed, std::ostream* trace = nullptr);

}  // namespace assay::sim
