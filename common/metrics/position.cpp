#include "common/metrics/position.hpp"

#include <utility>

namespace assay {

void UnitChooser::observe(const Position& position) {
  const bool is_first = !std::exchange(has_observed_, true);
  const bool has_new_counter = position.unit() > latest_.unit();
  const auto follow = [](std::optional<double>& latest, std::optional<double> now, bool& advances) {
    advances = advances || (latest && now && latest != now);
    if (now) latest = now;
  };
  follow(latest_.epoch, position.epoch, epoch_advances_);
  follow(latest_.step, position.step, step_advances_);

  is_guess_ = false;
  if (latest_.epoch && (epoch_advances_ || presumed_ == StepUnit::Epoch)) {
    unit_ = StepUnit::Epoch;
  } else if (latest_.step && (step_advances_ || presumed_ >= StepUnit::Step)) {
    unit_ = StepUnit::Step;
  } else if (presumed_ != StepUnit::Report && (is_first || has_new_counter)) {
    unit_ = latest_.unit();
    is_guess_ = true;
  } else {
    unit_ = StepUnit::Report;
  }
}

}  // namespace assay
