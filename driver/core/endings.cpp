// What an attempt has used and cost, and what follows if it ran out of memory.
#include "driver/core/attempts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::core {
namespace {

// A whole job that ends while its memory is nearly full may also have been preempted.
constexpr std::int64_t kMostSuspicions = 3;

double gpus_of(const Attempt& attempt) {
  double gpus = 0;
  for (const Share& share : attempt.shares) gpus += share.gpus;
  return gpus;
}

}  // namespace

void Attempts::note_outcome(Open& attempt, AttemptId rank_id, const Outcome& outcome) {
  const LiveExecutor& executor = fleet_[attempt.ranks[rank_id - attempt.id].executor];
  trials_.edit(attempt.run).usage.raise_to(outcome.usage);
  const bool ends_with_job =
      (executor.phase == ExecutorPhase::Leaving || executor.is_given_up()) &&
      (outcome.ending == Ending::Interrupted || outcome.ending == Ending::Lost);
  const Shortage shortage = ends_with_job && executor.memory_suspect == rank_id && !interruption_
                                ? Shortage::Memory
                                : outcome.shortage;
  if (shortage != Shortage::None && attempt.shortage == Shortage::None) {
    attempt.shortage = shortage;
    attempt.capacity = executor.capacity;
  }
  if (rank_id - attempt.id == spec_.resources.lead_rank && outcome.seconds >= 1 &&
      outcome.ending != Ending::Returned) {
    attempt.has_checkpoints = outcome.has_checkpoints;
    // A script may save only when it is told to end, so its other endings count for less.
    if (outcome.has_checkpoints || outcome.ending == Ending::Expired) {
      saves_checkpoints_ = has_saved_ = outcome.has_checkpoints;
    } else if (outcome.ending == Ending::Exited && !has_saved_) {
      saves_checkpoints_ = false;
    }
  }
}

void Attempts::settle_shortage(Open& attempt) {
  Run& run = trials_.edit(attempt.run);
  if (attempt.shortage == Shortage::None || run.stop || !has_ended_badly(attempt.cause)) return;
  const bool is_certain = attempt.cause == Ending::Failed;
  if (attempt.shortage == Shortage::Neighbour) {
    attempt.cause = Ending::Lost;
    return;
  }
  if ((is_certain || run.losses > 0) &&
      trials_.sizes().enlarge(run, attempt.shortage, attempt.share_of(0), attempt.capacity)) {
    attempt.cause = Ending::Interrupted;
    attempt.detail += ". It runs again with more";
  } else if (!is_certain && run.losses + 1 >= kMostSuspicions) {
    attempt.cause = Ending::Failed;
    attempt.detail = fmt::format(
        "it probably ran out of memory: its job has ended {} times in a row with its memory nearly "
        "full, and this run the furthest beyond its share",
        run.losses + 1);
  } else if (!is_certain) {
    attempt.cause = Ending::Lost;
  }
}

// An objective needs a curve, so a peak that is one becomes the run's last report.
void Attempts::record_peaks(const Attempt& attempt) {
  const Run& run = trials_.run(attempt.run);
  const bool ends_run =
      attempt.cause == Ending::Exited || (run.stop && run.stop->state == TrialState::Stopped);
  for (const Objective& objective : spec_.objectives) {
    const auto peak = measured(run, objective.metric);
    if (!ends_run || !peak || objective.metric == kSecondsMetric) continue;
    // Step 0 marks a peak that was recorded at an earlier rung.
    if (const Sample* last = last_report(run, objective.metric);
        last == nullptr || (run.budget && last->step == 0))
      results_.record_points(attempt.run, {{objective.metric, 0, *peak, 0}});
  }
}

void Attempts::charge(const Open& attempt) {
  // The executor's clock comes first, since it also ran while no driver did.
  const double seconds = attempt.seconds.value_or(elapsed_seconds(attempt));
  trials_.charge_time(seconds, gpus_of(attempt));
  const bool is_queued_again = has_ended_badly(attempt.cause) &&
                               !has_ended_by_itself(attempt.cause) &&
                               !trials_.run(attempt.run).stop;
  if (!is_queued_again) return void(saved_seconds_.erase(attempt.run));
  attempt.has_checkpoints.value_or(can_resume())
      ? void(saved_seconds_[attempt.run] += seconds)
      : trials_.charge_discarded(seconds, gpus_of(attempt));
}

void Attempts::notice_restart(const Attempt& attempt, const std::vector<Point>& points) {
  const auto saved = saved_seconds_.find(attempt.run);
  const Track* track = trials_.curves().find(attempt.run);
  const auto first = std::ranges::find(points, spec_.objectives.front().metric, &Point::name);
  if (saved == saved_seconds_.end() || track == nullptr || first == points.end()) return;
  // With a single step behind it, repeating that step is what resuming may look like.
  if (const Curve& curve = track->first_curve();
      curve.size() > 1 && first->supersedes_from <= curve.front().step && first->supersedes_from) {
    trials_.charge_discarded(saved->second, gpus_of(attempt));
    ignores_checkpoints_ = true;
  }
  saved_seconds_.erase(saved);
}

}  // namespace assay::core
