#pragma once

#include "driver/core/context.hpp"
#include "driver/core/failures.hpp"
#include "driver/core/rivals.hpp"
#include "driver/core/sizes.hpp"
#include "driver/results/score.hpp"
#include "driver/results/scoreboard.hpp"
#include "driver/results/trial_reader.hpp"
#include "optimizers/policy.hpp"

namespace assay::core {

// A prefetched run has an attempt that waits behind another in its slot. Users see it as queued.
//
//   queued -> prefetched -> running -> finished
//     |  ^                   ^  |  |
//     +--|-------------------+  |  +-> paused -> finished
//        +---- lost or retried -+        |
//        +---------- resumed ------------+
enum class RunPhase { Queued, Prefetched, Running, Paused, Finished };

// The only place where facts are appended. It has driver/results derive what each one changes, and
// shows that to the policy. Trials that are done stay in the archive, and are read when needed.
//
// Invariant: each unfinished run is in the index of exactly one phase, which agrees with its state.
class Trials {
 public:
  Trials(const Context& context, Outbox& outbox, Policy& policy, const StoredStudy& stored);

  std::int64_t size() const { return size_; }
  // The returned references are valid until the next batch is taken.
  const Outcome& operator[](TrialId id) const { return open(id).reader.outcome(); }
  const RunOutcome& run(RunId id) const { return (*this)[id.trial].runs.at(id.repeat); }
  results::Track& track(RunId id) { return open(id.trial).reader.track(id.repeat); }
  void for_each(const std::function<void(const Outcome&)>& visit) const;
  void for_each_point(RunId id, const results::PointVisitor& visit) const;
  const std::set<RunId>& in(RunPhase phase) const { return runs_.at(phase); }
  std::set<RunId> unfinished() const;
  const KeySet& keys() const { return keys_; }
  const results::Scoreboard& board() const { return board_; }
  std::set<TrialId> take_owed() { return board_.take_owed(); }
  const Progress& tally() const { return board_.tally(); }
  std::vector<SeriesChoice>& series() { return rules_.series; }
  std::vector<SeriesChoice> choices_for(const Summary& trial) const;  // See RunSpec.
  const Sizes& sizes() const { return sizes_; }
  const Failures& failures() const { return failures_; }
  std::vector<TrialId> rivals_of(TrialId id, double step) const {
    return rivals_[group_of(spec_, (*this)[id].params)].of(id, step);
  }
  // Checks whether a run has shown that the script restarts from its first step after a pause.
  bool cannot_resume() const { return cannot_resume_; }
  void note_cannot_resume() { cannot_resume_ = true; }

  TrialId create(Candidate candidate, Origin origin);
  // Queues a run of the trial on each fold, for each of those seeds that it lacks.
  void add_seeds(TrialId id, const Seeds& seeds, bool is_retest);
  // Gives the trial the repeats that the study has gained since it was created.
  void top_up(const Outcome& trial);

  // `note` appends a fact and updates only the run. `settle` then updates its trial, so that nobody
  // sees a state that the next fact undoes. `record` does both.
  void note(RunId id, Fact fact);
  void settle(TrialId id);
  void record(RunId id, Fact fact);
  // The run's outcome shows the point once the run has been refreshed.
  results::News add_point(RunId id, StoredPoint stored);
  void refresh(RunId id, bool shows_policy = false);
  void show_policy(const Outcome& trial, bool is_judged = false);
  // Weighs the reading rules that an ended attempt proposes. The caller must settle the trial.
  void take_reading(RunId id, const std::vector<SeriesChoice>& proposals);

  void start_over(RunId id, RestartCause cause);  // The caller must settle the trial.
  // Restarts the trial's runs that did not complete, or with `only_failed` those that failed.
  void retry(TrialId id, RestartCause cause, bool only_failed = false);
  // Ends a run early, whatever it is doing. The first order stands unless a later one is more
  // severe.
  void stop(RunId id, const fact::Ordered& ordered);
  void stop_runs(TrialId id, const fact::Ordered& ordered, bool with_retest = false);
  // Returns the runs that have been ordered to stop since the last call, and whose executors must
  // be told.
  std::vector<RunId> take_stop_orders() { return std::exchange(to_stop_, {}); }

  void spare_keepers();       // See fact::Spared.
  void delete_checkpoints();  // Deletes the checkpoints that `keep` no longer holds.

  bool has_changes() const { return !dirty_.empty(); }
  // The previous batch must have been committed.
  void take_changes(Changes& changes);
  void check() const;

 private:
  struct Open {
    Open(const results::Rules& rules, TrialFacts facts, results::PointSource points)
        : reader(rules, std::move(facts), std::move(points)) {}

    results::TrialReader reader;
    std::set<std::int64_t> changed;   // These runs have yet to be stored.
    std::set<std::int64_t> finished;  // These runs are still to be announced.
    bool has_ended = false;           // The trial has finished in this batch.
    bool has_news = false;            // The policy has yet to see the trial's latest state.
  };

  // The next two functions are in archiving.cpp.
  Open& open(TrialId id) const;
  void take_stock(const Outcome& trial);

  // The next four functions are in reading.cpp.
  bool shares_series(RunId id) const;
  bool has_a_say(RunId id, const std::string& name) const;
  void choose(SeriesChoice choice, TrialId unsettled = -1);
  void read_again(TrialId id);

  void append(RunId id, Fact fact);
  void add_run(TrialId id, RunFacts run);
  void grant_first_budget(RunId id);
  void index(const RunOutcome& run, TrialId trial);
  void recount(TrialId id, const std::function<void()>& change);
  void show_curve(const Outcome& trial);
  void order(RunId id, const fact::Ordered& ordered);

  const Context& context_;
  const StudySpec& spec_ = context_.spec;
  Outbox& outbox_;
  Policy& policy_;
  results::Archive* archive_;
  results::Rereader rereader_;
  const Seeds seeds_ = seeds_of_repeats(spec_, context_.seed);
  results::Rules rules_;
  results::Scoreboard board_{rules_};

  mutable std::map<TrialId, Open> open_;
  // These trials may leave memory once they are done and committed.
  mutable std::set<TrialId> closable_;
  std::int64_t size_ = 0;
  std::int64_t archived_ = 0;  // This many trials are sure to be in the archive.
  std::int64_t taken_ = 0;     // This many will be there once the last batch has been committed.
  std::int64_t last_event_;
  results::Records unstored_;
  std::shared_ptr<const results::RunPoints> points_in_flight_ =
      std::make_shared<results::RunPoints>();
  std::set<TrialId> dirty_;

  KeySet keys_;
  std::map<RunPhase, std::set<RunId>> runs_;  // Finished runs are not indexed.
  Sizes sizes_{spec_};
  Failures failures_{spec_};
  std::vector<Rivals> rivals_{spec_.group_count(), Rivals(spec_.objectives.front().direction)};
  std::vector<RunId> to_stop_;
  bool may_delete_ = true;
  bool cannot_resume_ = false;
};

}  // namespace assay::core
