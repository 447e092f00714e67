#pragma once

#include "optimizers/models/encoding.hpp"

namespace assay {

// A random configuration of a space that is too narrow for draws to hit. It walks downhill to one
// that meets the constraints, and then at random among those. Nothing if it finds none.
std::optional<Configuration> walk_into_constraints(const Encoding& encoding, Random random);

}  // namespace assay
