#pragma once

#include "driver/core/judge.hpp"
#include "driver/core/ranks.hpp"

namespace assay::core {

// An attempt goes through these in order, but may go from any straight to Ended.
enum class AttemptPhase {
  Prefetched,  // The attempt waits behind another in its slot.
  Running,
  Ending,  // The processes are gone and the slot is free, but the outcome is held back.
  Ended,
};

// Owns the open attempts and their ranks, and talks to executors about them.
//
// Invariants: a run has at most one open attempt, whose phase agrees with the run's. Each open rank
// is in exactly the slot that its record names. Each message of a rank is recorded once, in order.
class Attempts {
 public:
  struct Open : Attempt {
    AttemptPhase phase = AttemptPhase::Running;
    std::optional<double> seconds;  // The executor reports this duration when the attempt ends.
    Shortage shortage = Shortage::None;
    Capacity capacity;  // This is the capacity of the executor where the shortage occurred.
    fact::Ended end;    // This gathers what the ranks report as they end.
    std::optional<RankMeans> means;
    std::vector<SeriesChoice> proposals;  // These come from the lead rank.
    bool has_reported = false;            // The attempt has reported the objective.
  };

  Attempts(const Context& context, Outbox& outbox, const Policy& policy, Fleet& fleet,
           Trials& trials, Spending& spending, Judge& judge, const StoredStudy& stored);

  const std::map<AttemptId, Open>& open() const { return open_; }
  std::int64_t count(AttemptPhase phase) const {
    return counts_.contains(phase) ? counts_.at(phase) : 0;
  }
  double elapsed_seconds(const Open& attempt) const;
  std::int64_t running() const { return count(AttemptPhase::Running); }
  // Checks whether an interrupted run would resume where it left off, judging by the runs so far.
  bool can_resume() const {
    return spec_.can_continue && saves_checkpoints_ && !ignores_checkpoints_;
  }
  // Returns the RunSpec that the executor was sent for this rank, or nullopt if it holds no such
  // open rank.
  std::optional<RunSpec> run_held_by(ExecutorId executor, AttemptId rank_id) const;

  // Opens an attempt for the run. If its slot is busy, the attempt is prefetched.
  void assign(RunId id, Placement placement);
  void on_report(ExecutorId from, const Report& report);
  // Returns the run, or nullopt if the message is not the next one expected from its rank.
  std::optional<RunId> on_finish(ExecutorId from, const Finish& finish);
  // Ends the ranks of a reaped executor. `confirmed` is true if none of its processes is left.
  void end_all_on(ExecutorId id, bool confirmed);

  // Passes on the stop orders that Trials has given since the last call.
  void send_stop_orders();
  // Sends again whatever the executor may have missed, given the attempts that it holds.
  void resend_orders(ExecutorId executor, const std::vector<AttemptId>& held);
  void interrupt_all(std::string reason);

  bool has_changes() const { return !dirty_.empty(); }
  void take_changes(Changes& changes);
  AttemptId last_id() const { return last_id_; }
  void check() const;
  // Warns if the remaining runs would fill the disk, judging by what the last run to end wrote.
  void warn_of_full_disk(std::optional<std::int64_t> trials_in_all);

 private:
  struct DiskUse {
    TrialId trial = 0;
    double written_gb = 0;
    double free_gb = 0;
  };

  // Executors know each rank by an id of its own. Returns the id of that rank's open attempt, if
  // the executor holds the rank.
  std::optional<AttemptId> held_by(ExecutorId executor, AttemptId rank_id) const;
  Open* accept(ExecutorId from, AttemptId rank_id, std::int64_t sequence);
  void enter(Open& attempt, AttemptPhase phase);
  Assign assignment_of(const Attempt& attempt, std::int64_t rank) const;
  void send_to_ranks(const Attempt& attempt, const std::function<Body(AttemptId)>& body_for);
  std::optional<std::string> reason_to_stop(const Attempt& attempt) const;
  void send_stop(const Attempt& attempt);
  void record_points(Open& attempt, AttemptId rank_id, const std::vector<Point>& points);
  void end_rank(Open& attempt, AttemptId rank_id, const AttemptEnd& outcome);
  void close(Open& attempt);
  // The next six functions are in endings.cpp.
  void note_outcome(Open& attempt, AttemptId rank_id, const AttemptEnd& outcome);
  void settle_shortage(Open& attempt);
  void charge(const Open& attempt);
  void note_first_report(Open& attempt, const std::vector<Point>& points);
  bool has_failed_to_resume(const Open& attempt) const;
  void never_pause_again(TrialId id);
  void pass_slot_on(const Rank& place);

  const Context& context_;
  const StudySpec& spec_ = context_.spec;
  Outbox& outbox_;
  const Policy& policy_;
  Fleet& fleet_;
  Trials& trials_;
  Spending& spending_;
  Judge& judge_;

  AttemptId last_id_;
  std::map<AttemptId, Open> open_;
  std::map<AttemptPhase, std::int64_t> counts_;  // Only open attempts are counted.
  std::map<AttemptId, Attempt> dirty_;
  std::optional<std::string> interruption_;
  bool saves_checkpoints_ = true;  // This is assumed until an attempt shows otherwise.
  bool has_saved_ = false;
  std::string last_code_ = context_.options.code;
  // A run has started from its first step despite having checkpoints.
  bool ignores_checkpoints_ = false;
  // This has the time spent by interrupted runs that are expected to resume.
  std::map<RunId, double> saved_seconds_;
  std::optional<DiskUse> disk_use_;
};

}  // namespace assay::core
