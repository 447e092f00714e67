#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/metrics/log_survey.hpp"

namespace assay::init {

struct ObjectiveGuess {
  SeriesListing series;
  Direction direction = Direction::Minimize;
  bool knows_direction = false;
  int merit = 0;   // The higher, the likelier that it is what the user wants.
  Strings others;  // Names that would do too.
};

// Prefers a number from held-out data whose name says which way is better.
std::optional<ObjectiveGuess> guess_objective(const std::vector<SeriesListing>& series);

}  // namespace assay::init
