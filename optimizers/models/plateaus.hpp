#pragma once

#include <vector>
#include "optimizers/models/history.hpp"

namespace assay {

// Many objectives are flat in patches: an accuracy counts whole examples, and scripts round their
// parameters. A trial that lands on another's patch repeats its result exactly and teaches nothing.
// This estimates how wide the patches are from the repeats so far. With none, it has no effect.
class Plateaus {
 public:
  Plateaus(const std::vector<Axis>& axes, const History::Evidence& evidence,
           const std::vector<double>& scores);

  // The log of the chance that a trial there gives a new result.
  double log_novelty(const Coordinates& point) const;

 private:
  double distance_to_nearest(const Coordinates& point, std::size_t among_first) const;

  const std::vector<Axis>& axes_;
  std::vector<const Coordinates*> points_;
  double width_ = 0;
};

}  // namespace assay
