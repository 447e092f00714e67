#pragma once

#include "common/model/study_spec.hpp"

namespace assay::config {

// How an edited study differs from the stored one, in lines for the user.
struct SpecChanges {
  Strings space;
  // With one of these, old and new results may not be comparable.
  Strings command;
  Strings reading;  // Of which lines or steps a metric is read from.
  Strings length;
  Strings objective;

  Strings needing_consent() const;
};

SpecChanges compare(const StudySpec& before, const StudySpec& after);

// "minimize val_loss (best)".
std::string describe(const std::vector<Objective>& objectives);

// Its values, and its condition if it has one.
std::string describe(const Parameter& parameter);

}  // namespace assay::config
