#pragma once

#include <map>

#include "common/metrics/line.hpp"

namespace assay {

// Follows the states of a progress bar, to tell results from running values. A running value, such
// as the training loss, changes from one batch to the next. A result, such as a validation loss,
// stays on the bar until the next evaluation, also into the next epoch.
class ProgressBar {
 public:
  // Takes the bar's next state, and marks the results in it that are new in this step.
  //
  // A bar that refreshes on a timer may first show a step's last result after it has been reset for
  // the next step. In that case this returns the state as it would have been in the earlier step.
  std::optional<Line> take(Line& state);

 private:
  // An early value appeared before the bar first moved, and counts as running until it does.
  enum class Pace { Steady, Early, Running };
  struct Shown {
    std::optional<double> value;
    int changed_at = 0;  // The value of `moves_` when it last changed.
    Pace pace = Pace::Steady;
  };

  bool is_late(const Line& state) const;

  Line last_;      // Only the counters and the batch count are set.
  int moves_ = 0;  // How often the batch count has moved in this step.
  std::map<std::string_view, Shown> shown_;
};

}  // namespace assay
