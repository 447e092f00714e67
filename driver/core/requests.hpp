#pragma once

#include "driver/core/state.hpp"

namespace assay::core {

// Carries out what a user's command asks. A refused request changes nothing.
Reply on_request(State& state, const Request& request);

}  // namespace assay::core
