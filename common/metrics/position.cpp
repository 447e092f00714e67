#include "common/metrics/position.hpp"

#include <algorithm>

#include "common/metrics/vocabulary.hpp"

namespace assay {

StepUnit unit_of_step(std::string_view step) {
  if (step.empty() || step == kCountedStep)
    return step.empty() ? StepUnit::Unknown : StepUnit::Report;
  const KnownWord* known = find_counter_word(step);
  return known != nullptr && known->sense == Sense::Epoch ? StepUnit::Epoch : StepUnit::Step;
}

void UnitChooser::observe(const Position& now) {
  newcomer_ = now.unit() > latest_.unit() ? now.unit() : StepUnit::Report;
  if (now.epoch && now.step && latest_.epoch && latest_.step) {
    if (now.epoch == latest_.epoch && now.step > latest_.step)
      within_epochs_ = std::max(within_epochs_, StepUnit::Step);
    if (now.epoch > latest_.epoch && now.step <= latest_.step) within_epochs_ = StepUnit::Epoch;
  }
  for (const StepUnit unit : {StepUnit::Step, StepUnit::Epoch}) {
    if (now.in(unit) && latest_.in(unit) && now.in(unit) != latest_.in(unit))
      moving_ = std::max(moving_, unit);
  }
  latest_ = {now.epoch ? now.epoch : latest_.epoch, now.step ? now.step : latest_.step};
}

StepUnit UnitChooser::unit(StepUnit wanted) const {
  if (wanted == StepUnit::Report || latest_.in(wanted)) return wanted;
  if (moving_ == StepUnit::Report) return newcomer_;
  return within_epochs_ == StepUnit::Step ? StepUnit::Step : moving_;
}

}  // namespace assay
