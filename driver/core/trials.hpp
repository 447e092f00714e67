#pragma once

#include <deque>

#include "driver/core/context.hpp"
#include "driver/core/sizes.hpp"
#include "driver/core/standings.hpp"
#include "driver/core/track.hpp"
#include "driver/core/values.hpp"
#include "optimizers/policy.hpp"

namespace assay::core {

// A prefetched run has an attempt that waits behind another in its slot. It is stored as queued.
enum class RunPhase { Queued, Prefetched, Running, Paused, Finished };

// Owns the records of all trials, and moves their runs from phase to phase. It shows each change to
// the standings and the policy, and orders the checkpoints that `keep` no longer spares deleted.
//
// Invariants: each unfinished run is in the index of exactly one phase, which agrees with its
// state. A trial's state and values follow from its runs, and the counts from the trials' states.
class Trials {
 public:
  Trials(const Context& context, Outbox& outbox, Policy& policy, Standings& standings,
         StoredStudy& stored);

  const TrialTable& table() const { return table_; }
  const Trial& operator[](TrialId id) const { return table_[id]; }
  const Run& run(RunId id) const { return table_[id.trial].runs.at(id.repeat); }
  const std::set<RunId>& in(RunPhase phase) const { return runs_.at(phase); }
  const KeySet& keys() const { return keys_; }
  // Of this, only the counts of trials, the steps and the runs' time are filled in.
  const Progress& tally() const { return tally_; }
  std::int64_t searched() const { return searched_; }  // These count against `trials`.
  double steps_left() const {
    return spec_.total_steps.value_or(INFINITY) - tally_.steps + excused_steps_;
  }
  double seconds_left() const;  // It is what `total_time` and `total_gpu_time` leave of run time.
  double gpus_per_run() const;  // Where runs differ, it is their mean so far.
  double affordable_steps() const;  // It is what all budgets leave, in steps of whole trials.
  // How much longer a run that has lasted this long will probably take. It is 0 until one
  // completes.
  double expected_seconds_after(double elapsed) const;
  double long_seconds()
      const;  // Few completed runs have taken longer. It is 0 until one completes.
  const Sizes& sizes() const { return sizes_; }
  double shortest_seconds() const { return durations_.empty() ? 0 : std::ranges::min(durations_); }

  // The run will be stored again. Its state may change only through the methods below.
  Run& edit(RunId id);
  Curves& curves() { return curves_; }
  const Curves& curves() const { return curves_; }

  TrialId create(Candidate candidate, Origin origin);
  // Queues a run of the trial on each fold, unless it has that seed already.
  void add_seed(TrialId id, std::int64_t seed, bool is_retest);
  // Gives the trial the repeats that the study has gained since it was created.
  void top_up(const Trial& trial);

  // The queued run gets an attempt, which runs now or is prefetched.
  void hand_out(RunId id, RunPhase phase);
  void restore_prefetched(RunId id) { index(id, RunPhase::Prefetched); }
  void set_state(RunId id, TrialState next);
  void pause(RunId id, std::string reason);
  // A completed or stopped run takes its values from its curves.
  void finish(RunId id, TrialState ending, std::string reason);
  // Queues the run for a clean folder, without its earlier points.
  void start_over(RunId id);
  // Starts those of its runs over that did not complete, each with all of its retries.
  void retry(TrialId trial, bool only_failed = false);

  void run_to_end(TrialId id);  // See Trial::runs_to_end.
  // The trial leaves the ranking, the models and the budget, or returns to them.
  void set_discarded(TrialId id, bool is_discarded);

  // Ends a run early, whatever it is doing. The first order stands, unless the next is graver.
  void stop(RunId id, const StopOrder& order);
  void stop_repeats(TrialId id, const StopOrder& order);
  // The runs that have been ordered to stop since the last call, and whose executors must be told.
  std::vector<RunId> take_stop_orders() { return std::exchange(to_stop_, {}); }

  // Counts the run's steps up to this one against `total_steps`, unless they have been.
  void charge(RunId id, double step);
  void refund(RunId id);
  void charge_time(double seconds, double gpus);
  void charge_discarded(double seconds,
                        double gpus);  // That time has been charged, and was in vain.
  // The open attempts have taken this long, and are charged only when they close.
  void set_running_seconds(double seconds) { running_seconds_ = seconds; }
  // Whether a run with this fingerprint is the first to differ from earlier ones. See Run::code.
  bool is_new_code(const std::string& code) {
    return codes_.insert(code).second && codes_.size() > 1;
  }
  void observe(const Trial& trial);
  // A crash may have come between a ranking and its deletions, so a new driver calls this.
  void review_all_checkpoints();

  bool has_changes() const { return !dirty_.empty(); }
  void take_changes(Changes& changes);
  void check() const;

 private:
  void index(RunId id, RunPhase phase);
  void set_first_budget(const Trial& trial, Run& run) const;
  TrialState settle_retry(RunId id, TrialState ending);
  void close_tracks(const Trial& trial);
  // These are in spending.cpp.
  void count_against_budget(const Trial& trial, int sign);
  void note_cost(const Run& run);

  // These are in keeping.cpp.
  void review_checkpoints(const Trial& trial);
  std::set<TrialId> needed_parents() const;
  void discard_unspared(const std::set<TrialId>& parents);

  const Context& context_;
  const StudySpec& spec_ = context_.spec;
  Outbox& outbox_;
  Policy& policy_;
  Standings& standings_;
  const Seeds seeds_ = seeds_of_repeats(spec_, context_.seed);

  TrialTable table_;
  Curves curves_;
  KeySet keys_;
  std::map<RunPhase, std::set<RunId>> runs_;  // Finished runs are not indexed.
  Progress tally_;
  std::int64_t searched_ = 0;
  double excused_steps_ = 0;  // Trials that are excluded have spent these.
  double excused_seconds_ = 0;
  double running_seconds_ = 0;
  Sizes sizes_{spec_};
  std::deque<double> durations_;  // These are of the latest completed runs.
  std::int64_t last_finished_as_ = 0;
  std::map<TrialId, bool> spared_;  // For each that `keep` has spared: is it a retest's finalist?
  std::set<std::string> codes_;
  std::set<TrialId> dirty_;
  std::vector<RunId> to_stop_;
};

}  // namespace assay::core
