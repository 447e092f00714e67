// What the trials have spent of the study's budgets, and what those can still pay for.
#include "driver/core/trials.hpp"

#include <algorithm>

namespace assay::core {

void Trials::count_against_budget(const Trial& trial, int sign) {
  if (!trial.is_excluded()) {
    searched_ += trial.origin == Origin::Search ? sign : 0;
    return;
  }
  for (const Run& run : trial.runs) {
    excused_steps_ += sign * (run.reached - trial.first_step);
    excused_seconds_ += sign * run.seconds;
  }
}

void Trials::charge(RunId id, double step) {
  if (table_[id.trial].is_excluded()) excused_steps_ += std::max(step - run(id).reached, 0.0);
  if (step > run(id).reached) tally_.steps += step - std::exchange(edit(id).reached, step);
}

void Trials::refund(RunId id) {
  const double first_step = table_[id.trial].first_step;
  tally_.steps -= std::exchange(edit(id).reached, first_step) - first_step;
}

void Trials::charge_time(double seconds, double gpus) {
  tally_.run_seconds += seconds;
  tally_.gpu_seconds += seconds * gpus;
}

void Trials::charge_discarded(double seconds, double gpus) {
  tally_.discarded_seconds += seconds;
  tally_.discarded_gpu_seconds += seconds * gpus;
}

double Trials::gpus_per_run() const {
  return spec_.resources.least && tally_.gpu_seconds > 0 ? tally_.gpu_seconds / tally_.run_seconds
                                                         : spec_.resources.gpus_per_run();
}

double Trials::long_seconds() const {
  constexpr double kQuantile = 0.95;
  std::vector<double> sorted(durations_.begin(), durations_.end());
  std::ranges::sort(sorted);
  return sorted.empty()
             ? 0
             : sorted[static_cast<std::size_t>(kQuantile * static_cast<double>(sorted.size()))];
}

void Trials::note_cost(const Run& run) {
  constexpr std::size_t kMostDurations = 100;
  sizes_.observe(run);
  const bool is_whole =
      run.state == TrialState::Completed || (run.stop && run.stop->cause == StopCause::MaxSteps);
  if (!is_whole) return;
  durations_.push_back(run.seconds);
  if (durations_.size() > kMostDurations) durations_.pop_front();
}

double Trials::seconds_left() const {
  double left = spec_.total_time ? to_seconds(*spec_.total_time) - tally_.run_seconds : INFINITY;
  if (spec_.total_gpu_time)
    left =
        std::min(left, (to_seconds(*spec_.total_gpu_time) - tally_.gpu_seconds) / gpus_per_run());
  return left + excused_seconds_ - running_seconds_;
}

double Trials::affordable_steps() const {
  const double spent = tally_.run_seconds + running_seconds_;
  const double by_time =
      tally_.steps > 0 && spent > 0 ? seconds_left() * tally_.steps / spent : INFINITY;
  return std::min(steps_left(), by_time) / static_cast<double>(spec_.runs_per_trial());
}

double Trials::expected_seconds_after(double elapsed) const {
  std::vector<double> longer;
  std::ranges::copy_if(durations_, std::back_inserter(longer),
                       [&](double seconds) { return seconds > elapsed; });
  if (longer.empty()) return durations_.empty() ? 0 : elapsed / 2;
  std::ranges::sort(longer);
  return longer[longer.size() / 2] - elapsed;
}

}  // namespace assay::core
