#pragma once

#include "driver/core/state.hpp"

// How many executors the driver keeps launched.
namespace assay::core {

// Launches and releases executors so that `runs` can run at a time, as far as the study allows.
void size_fleet(State& state, std::int64_t runs);

// A launched executor ended before it had joined.
void note_failed_start(State& state, const Member& member, const std::string& reason);

// Why more runs do not start though there is work, or empty text if nothing is amiss.
std::string why_runs_wait(const State& state);

}  // namespace assay::core
