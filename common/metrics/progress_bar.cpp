#include "common/metrics/progress_bar.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

bool differs(std::optional<double> old, double value) {
  return old != value && !(old && std::isnan(*old) && std::isnan(value));
}

}  // namespace

bool ProgressBar::is_late(const Line& state) const {
  const auto has_run_on = [&](const Mention& mention) {
    const auto shown = shown_.find(mention.name);
    return shown != shown_.end() && shown->second.pace != Pace::Steady &&
           differs(shown->second.value, mention.quantity.value);
  };
  return state.progress && state.progress->done == 0 &&
         std::ranges::none_of(state.values, has_run_on);
}

std::optional<Line> ProgressBar::take(Line& state) {
  constexpr int kLeastMovesOfResult = 2;
  std::optional<Line> late;
  if (last_.counters.size() == state.counters.size() && !is_at_same_steps(last_, state)) {
    if (is_late(state)) {
      late = state;
      late->progress = last_.progress;
      for (std::size_t index = 0; index < last_.counters.size(); ++index)
        late->counters[index].value = last_.counters[index].value;
      for (const Mention& mention : state.values)
        shown_[mention.name].value = mention.quantity.value;
    }
    moves_ = 0;
    for (auto& [name, shown] : shown_) shown = {shown.value};
  } else if (last_.progress && state.progress && last_.progress->done != state.progress->done) {
    ++moves_;
    // A value that is there from the start may be left from a check before training.
    for (auto& [name, shown] : shown_) {
      if (shown.pace == Pace::Early) shown = {shown.value};
    }
  }
  for (Mention& mention : state.values) {
    Shown& shown = shown_[mention.name];
    if (differs(shown.value, mention.quantity.value)) {
      if (shown.pace != Pace::Steady || moves_ - shown.changed_at < kLeastMovesOfResult)
        shown.pace = !shown.value && moves_ == 0 ? Pace::Early : Pace::Running;
      std::tie(shown.value, shown.changed_at) = std::tie(mention.quantity.value, moves_);
    }
    mention.is_result = shown.pace == Pace::Steady && shown.changed_at > 0;
  }
  std::tie(last_.counters, last_.progress) = std::tie(state.counters, state.progress);
  return late;
}

}  // namespace assay
