#pragma once

#include <optional>
#include <set>
#include <span>

#include "common/model/study_spec.hpp"

namespace assay::core {

// The one judge of which trial is better, and of which may win. A driver keeps one up to date. A
// command that reads a study takes the leader that the driver stored, or feeds one of its own.
//
// Invariants: no trial is ahead of the leader, and nothing dominates a trial of the Pareto front.
// Of two trials with equal values, the older is ahead.
class Standings {
 public:
  explicit Standings(const StudySpec& spec) : objectives_(spec.objectives) {}

  // Takes note of the trial as it is now. It needs neither parameters nor metrics.
  void update(const Trial& trial);

  std::optional<TrialId> leader() const { return leader_; }
  // With several objectives, the trials that no other dominates. With one, it is empty.
  const std::set<TrialId>& front() const { return front_; }
  bool has_reached_target() const { return has_reached_target_; }

  // The best `most` of the trials that have a value, by the first objective, the best first.
  std::vector<TrialId> best_first(std::vector<TrialId> ids, std::int64_t most = INT64_MAX) const;
  std::vector<TrialId> best_first() const;

  // The same order, for a caller that holds only a few of the trials.
  bool is_ahead(const Trial& one, const Trial& other) const;

  void check() const;

 private:
  // The losses of one trial, which are NaN if it has no value.
  std::span<const double> losses_of(TrialId id) const;
  bool is_ranked(TrialId id) const { return !std::isnan(losses_of(id).front()); }
  bool is_ahead(TrialId one, TrialId other) const;
  bool dominates(TrialId one, TrialId other) const;
  TrialId size() const { return std::ssize(losses_) / std::ssize(objectives_); }
  bool reaches_targets(const Trial& trial) const;
  void enter(TrialId id);

  std::vector<Objective> objectives_;
  std::vector<double> losses_;  // They lie in one array, since there may be millions.
  std::optional<TrialId> leader_;
  std::set<TrialId> front_;
  bool has_reached_target_ = false;
};

}  // namespace assay::core
