#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "driver/core/best_so_far.hpp"
#include "driver/core/effects.hpp"

namespace assay::core {

// The objectives' curves of one run of an unfinished trial.
class Track {
 public:
  explicit Track(std::vector<MetricHistory> histories);

  // Returns what a stopper may now judge, if anything. Only the first objective is judged.
  std::optional<StepResult> add(std::size_t objective, const Point& point, const Objective& first);

  // At its last report up to that step, if it has one.
  std::optional<StepResult> result_by(double step, const Objective& first);

  Curve bests(const Objective& first) { return bests_.whole(judged(), first); }

  // From now on only the reports that follow are judged. See Run::earlier_passes.
  void begin_pass();
  bool is_in_later_pass() const { return pass_.has_value(); }

  void erase(std::size_t objective);
  void forget_furthest_step();

  const std::vector<MetricHistory>& histories() const { return histories_; }
  const Curve& first_curve() const { return histories_.front().curve; }

  // The highest step that any attempt has reached.
  double furthest_step() const { return furthest_step_; }
  double judged_step() const { return judged_step_; }

 private:
  const MetricHistory& judged() const { return pass_ ? *pass_ : histories_.front(); }

  std::vector<MetricHistory> histories_;
  double furthest_step_ = -INFINITY;
  double judged_step_ = -INFINITY;
  bool repeats_steps_ = false;
  std::optional<MetricHistory> pass_;
  BestSoFar bests_;
};

// The curves that the driver holds in memory, and the points that have yet to be stored.
struct Curves {
  std::map<RunId, Track> tracks;      // Only runs of unfinished trials have one.
  std::map<RunId, RankCurves> ranks;  // These are kept while a mean of ranks is taken.
  std::vector<PointChange> unstored;

  Track* find(RunId id) { return tracks.contains(id) ? &tracks.at(id) : nullptr; }
};

}  // namespace assay::core
