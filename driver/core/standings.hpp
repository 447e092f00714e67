#pragma once

#include <optional>
#include <set>
#include <span>

#include "common/model/study_spec.hpp"

namespace assay::core {

// Whether a trial may win, and if not, why.
enum class Ruling {
  Eligible,
  NoValue,
  StoppedEarly,
  MissingRuns,
  Unhealthy,
  Infeasible,
  Outdated,
  Discarded
};

// The one judge of which trial is better, and of which may win. A driver keeps one up to date. A
// command that reads a study takes the leader and the bar that the driver stored, or feeds its own.
//
// A trial that was stopped early may lead only because it ended before it would have overfitted. So
// it is eligible only if it beats the bar: the best point that any eligible trial with whole runs
// ever reached. With `use: best` every value is such a point, and there is no need for a bar.
//
// Invariants: no eligible trial is ahead of the leader, and none dominates a trial of the Pareto
// front. Of two trials with equal values, the older is ahead.
class Standings {
 public:
  explicit Standings(const StudySpec& spec, std::optional<double> bar = {})
      : spec_(spec), bar_(bar) {}

  // These need neither the parameters nor the metrics of a trial, and the first takes note of it.
  void update(const Trial& trial);
  Ruling rule(const Trial& trial) const;
  std::string why_not(const Trial& trial) const;  // It is empty for an eligible trial.
  bool is_ahead(const Trial& one, const Trial& other) const;
  bool has_better_value(const Trial& one, const Trial& other) const;
  bool has_better_peak(const Trial& one, const Trial& other) const;
  // Of two trials that have values and cannot win, the one that misses by less.
  bool is_closer(const Trial& one, const Trial& other) const;

  // The rest is about the trials that it has taken note of.
  std::optional<TrialId> leader() const { return leader_; }
  std::optional<double> bar() const { return bar_; }
  // With several objectives, the eligible trials that no other dominates. With one, it is empty.
  const std::set<TrialId>& front() const { return front_; }
  bool has_reached_target() const;
  // Those that are eligible, by the first objective, the best first.
  std::vector<TrialId> best_first(std::vector<TrialId> ids) const;
  std::vector<TrialId> best_first() const;
  // The best `places` of them, and those that would be if the bar rose.
  std::set<TrialId> worth_keeping(std::vector<TrialId> ids, std::int64_t places) const;

  void check() const;

 private:
  enum class Chance : char { None, IfBeyondBar, Sure };
  struct Entry {
    Chance chance = Chance::None;
    double peak = NAN;
  };

  std::pair<Ruling, Chance> rule_without_bar(const Trial& trial) const;
  double to_first_loss(double value) const {
    return to_loss(spec_.objectives.front().direction, value);
  }
  bool is_beyond_bar(double loss) const { return !bar_ || loss < to_first_loss(*bar_); }
  // The losses of one trial, which are NaN if it has no value.
  std::span<const double> losses_of(TrialId id) const;
  bool is_eligible(TrialId id) const;
  bool is_ahead(TrialId one, TrialId other) const;
  bool dominates(TrialId one, TrialId other) const;
  bool raise_bar(const Entry& entry);
  void enter(TrialId id);

  const StudySpec& spec_;
  std::optional<double> bar_;
  std::vector<Entry> entries_;
  std::vector<double> losses_;  // They lie in one array, since there may be millions.
  std::optional<TrialId> leader_;
  std::set<TrialId> front_;
};

}  // namespace assay::core
