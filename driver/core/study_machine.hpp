#pragma once

#include <memory>

#include "driver/core/search.hpp"

namespace assay {

// The study as a deterministic state machine, with no I/O, clock or thread. It routes each event to
// the parts that own the state, and passes what one of them returns on to the others.
//
// The parts are Policy, Fleet, Sizes, Trials, Spending, Judge, Attempts and Search. Each calls only
// those before it in that list, and returns what concerns a later one. Each states its invariants
// in its header, and the simulator calls its check() at every commit.
//
// Its host feeds it events, and whenever no commit is under way takes a batch, commits it, and then
// performs its actions. After a failed commit the machine is ahead of the store and must be
// dropped.
class StudyMachine {
 public:
  // The policy must have seen no trial yet, and the stored outcomes must have been derived for
  // `spec`.
  StudyMachine(StudySpec spec, core::DriverOptions options, std::unique_ptr<Policy> policy,
               const StoredStudy& stored);
  StudyMachine(const StudyMachine&) = delete;
  StudyMachine& operator=(const StudyMachine&) = delete;

  void on_message(const std::string& peer, const Message& message);
  Reply on_request(const Request& request);  // A request that is refused changes nothing.

  // The next three functions serve a caller that runs trials itself, with no executors. `ask`
  // returns nullopt if the caller must wait, or if the study is over. It throws Error if the search
  // has failed.
  std::optional<TrialId> ask();
  void on_told(TrialId trial, const std::vector<Point>& points, bool are_last,
               std::optional<double> seconds);
  void on_end_of_asking();

  void on_sighted(const ExecutorNews& news) { fleet_.on_sighted(news); }
  void on_answer(ExecutorId executor, bool is_suspended) {
    fleet_.on_answer(executor, is_suspended);
  }
  void on_scheduler_trouble(std::string text);  // `text` is empty once the scheduler answers again.
  void on_exited(ExecutorId executor, const std::string& how) { fleet_.lose(executor, how); }
  // `confirmed` is true if none of the executor's processes is left.
  void on_reaped(ExecutorId executor, bool confirmed, const std::vector<Message>& spool);

  void on_tick();  // Call this once per tick_interval().
  void on_clock(double seconds_since_start) {
    context_.seconds = stored_.seconds + seconds_since_start;
  }
  void on_interrupt(bool at_once);  // `at_once` does not wait for executors to end their trials.
  void give_up(std::string reason) { conclude({StudyState::Failed, std::move(reason)}); }

  Batch take_batch();
  // Returns a batch without advancing the study, for a command that only records a request.
  Batch take_records();
  // Returns the messages that depend on no commit, and must not wait for one.
  std::vector<Send> take_urgent() { return outbox_.take_urgent(); }

  // The remaining public functions are for the host to read, and change nothing.
  const StudySpec& spec() const { return context_.spec; }
  Progress progress() const;
  Epoch epoch() const { return stored_.epoch; }
  const std::string& plan() const { return policy_->traits().plan; }
  const core::Trials& trials() const { return trials_; }
  const KeySet& keys() const { return trials_.keys(); }
  std::vector<Executor> executors() const;  // Leaves out executors that are gone.
  std::optional<ExecutorId> executor_id(const std::string& name) const {
    return fleet_.id_of(name);
  }
  std::vector<RunId> running_runs() const;
  // Returns the RunSpec that the executor was sent for this rank, or nullopt if it holds no such
  // open rank.
  std::optional<RunSpec> run_held_by(const std::string& executor, AttemptId rank_id) const {
    return attempts_.run_held_by(executor_id(executor).value_or(0), rank_id);
  }
  std::int64_t steps_of_unfinished_trials() const;
  bool has_more_to_ask() const;
  // While slots have work prefetched and no trial may await a stop, one commit can serve several.
  bool can_delay_commit() const;
  Duration tick_interval() const { return fleet_.heartbeat_interval(); }
  std::optional<double> seconds_to_deadline() const;
  const std::optional<core::Conclusion>& conclusion() const { return search_.conclusion(); }
  bool is_over() const { return search_.phase() == core::SearchPhase::Over; }

  void check() const;  // Throws if an invariant of any part is broken.

 private:
  void on_finish(ExecutorId from, const Finish& finish);
  std::optional<std::int64_t> total() const;
  void advance();
  void run_study();
  void conclude(core::Conclusion conclusion);
  // These are in dispatch.cpp.
  void dispatch();
  void release_expiring_jobs();
  void refuse(RunId id, std::string reason);
  bool pass_over(RunId id, const core::Need& need);
  void prefetch(const std::vector<Rank>& places);
  // These are in requests.cpp.
  Reply stop(const Request& request);
  Reply retry(const Request& request);
  Reply add(const Request& request);
  Reply discard(const Request& request);
  Reply drain(const Request& request);
  Reply set(const Request& request);

  // The parts keep some fields up to date themselves. Here those fields keep their values from the
  // driver's start.
  Progress stored_;
  bool is_progress_stale_ = true;
  std::string scheduler_trouble_;
  std::optional<Share> too_big_;  // Runs that fit no executor need this, as of the last dispatch.
  bool has_warned_of_gpus_ = false;
  // Each part calls only those above it.
  core::Context context_;
  core::Outbox outbox_;
  std::unique_ptr<Policy> policy_;
  core::Fleet fleet_;
  core::Trials trials_;
  core::Spending spending_;
  core::Judge judge_;
  core::Attempts attempts_;
  core::Search search_;
};

}  // namespace assay
