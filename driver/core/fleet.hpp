#pragma once

#include <unordered_map>

#include "driver/core/context.hpp"
#include "driver/core/sizes.hpp"

namespace assay::core {

// An executor as the driver sees it. Any phase may go to Lost or Dismissed.
//
//   starting, still starting, rejoining -> active <-> set aside
//      |                                     |
//   unwanted ---------------------------> draining -> leaving -> left
enum class ExecutorPhase {
  // In these phases, the executor has not registered with this driver.
  Starting,
  StillStarting,  // An earlier driver launched it.
  Rejoining,      // It worked for an earlier driver.
  Unwanted,       // It is to leave once it has registered.
  // In these phases, the executor has registered.
  Active,
  SetAside,  // Trials seem to fail because of it.
  Draining,
  Leaving,  // It was signalled, so its end says nothing about its trials.
  // In these phases, the executor has been given up and is being reaped.
  Lost,       // Its trials may have caused the loss.
  Dismissed,  // Its trials did not cause the loss.
  Left,       // It has confirmed that none of its trials' processes is left.
};

// An executor that is not gone.
struct LiveExecutor {
  Executor record;
  ExecutorPhase phase = ExecutorPhase::Starting;
  // This has a (slot, rank id) pair for each open rank. A slot runs the rank with the lowest id.
  std::set<std::pair<std::int64_t, AttemptId>> attempts;
  std::set<AttemptId> vacated;  // These ranks are open, but have left their slots. See Report.
  std::int64_t silent_ticks = 0;
  std::int64_t quick_in_a_row = 0;
  double usual_seconds = 0;  // This is a moving average of the quick trials' durations.
  std::int64_t successes = 0;
  std::int64_t faults_in_a_row = 0;
  std::set<TrialId> failures;  // These trials have failed here and nowhere else.
  Capacity capacity;
  std::map<std::int64_t, Share> shares;  // This maps each slot in use to its share.
  AttemptId memory_suspect = 0;          // See Heartbeat.

  // The scheduler is asked only once each time that the executor falls silent.
  enum class Inquiry { None, Asked, Answered };
  Inquiry inquiry = Inquiry::None;
  bool is_held_up = false;        // See ExecutorNews.
  bool is_enlarged = false;       // The job asks for more than usual, to fit a large run.
  std::optional<double> ends_at;  // At this time, the job's time limit interrupts its trials.

  std::vector<AttemptId> attempts_in(std::int64_t slot) const;
  bool is_in(std::initializer_list<ExecutorPhase> phases) const {
    return std::ranges::count(phases, phase) > 0;
  }
  ExecutorState stored_state() const;
  bool takes_work() const { return phase == ExecutorPhase::Active; }
  bool is_registered() const;
  bool is_starting() const { return stored_state() == ExecutorState::Starting; }
  bool is_given_up() const { return stored_state() == ExecutorState::Ending; }
};

// Where the ranks of an attempt go, and what each holds there.
struct Placement {
  std::vector<Rank> ranks;
  std::vector<Share> shares;
};

// The work that executors are kept launched for.
struct Demand {
  std::int64_t runs = 0;  // This counts runs that are running, waiting or still to be proposed.
  std::int64_t running = 0;
  Need usual;                    // Each rank of a typical run needs this.
  std::optional<Share> too_big;  // Runs that fit no executor need this.
};

// What an attempt's outcome means for other trials and for the study.
struct Blame {
  // These trials failed on a suspect executor, so they run again elsewhere.
  std::vector<TrialId> to_retry;
  std::optional<std::string> fatal;  // No executor can run trials, for this reason.
};

// Owns the executors and their slots, from their launch or arrival until nothing is left of them.
// It knows attempts and trials only by their ids.
//
// Invariants: a slot is free exactly if its executor is active and no attempt is in it. The indexes
// of launched and starting executors follow from their phases, and so does the stored state.
class Fleet {
 public:
  Fleet(const Context& context, Outbox& outbox, const StoredStudy& stored);

  const std::map<ExecutorId, LiveExecutor>& live() const { return live_; }
  const LiveExecutor& operator[](ExecutorId id) const { return live_.at(id); }
  // Also finds executors that are gone.
  std::optional<ExecutorId> id_of(const std::string& name) const;
  Duration heartbeat_interval() const;

  // Returns the sender's id, or nullopt if its message is to be ignored.
  std::optional<ExecutorId> admit(const std::string& peer, const Message& message);
  // Returns true if the executor is accepted.
  bool on_register(ExecutorId id, const Register& hello, std::int64_t commits);
  void on_heartbeat(ExecutorId id, const Heartbeat& heartbeat);
  void on_leave(ExecutorId id, const Leave& leave);
  void on_sighted(const ExecutorNews& news);
  void on_answer(ExecutorId id, bool is_suspended);  // See Inquire.
  // Counts silence in ticks rather than time, so that a stall of the driver costs executors
  // nothing.
  void on_tick();

  // Gives the executor no more work, and tells it to leave once it is idle. The other executors of
  // its job are drained too.
  void drain(ExecutorId id, std::string reason);
  // Drains the executor at the user's request, and does not replace it.
  void hand_back(ExecutorId id);
  void forget_handed_back() { handed_back_ = 0; }
  void dismiss_if_idle(ExecutorId id);
  // Gives up the executor and the others of its job. Its attempts stay open until it has been
  // reaped and is removed.
  void lose(ExecutorId id, std::string reason, bool even_if_alive = false);
  void remove(ExecutorId id);
  void close() { may_rejoin_ = false; }  // Call this when the study is ending.

  // The functions from here to `wants_prefetch` are in slots.cpp.
  bool has_room_for_run() const { return std::ssize(free_slots_) >= spec_.resources.ranks; }
  // Places a run's ranks on as few executors as possible. Returns nullopt if they do not fit now.
  std::optional<Placement> place(const Need& need) const;
  // Checks whether the run would fit if the executors were idle.
  bool could_ever_place(const Need& need) const;
  Placement place_behind(const Rank& place) const;
  // Puts the rank in the slot. Returns false if the slot was already busy.
  bool occupy(const Rank& place, AttemptId rank_id, const Share& share);
  void vacate(const Rank& place, AttemptId rank_id);
  void release(const Rank& place, AttemptId rank_id, const AttemptEnd& outcome);
  // Returns the attempt that is next in the slot. If there is none, it frees the slot.
  std::optional<AttemptId> pass_on(const Rank& place);
  // Returns the slots whose trials are so short that the next one should be prefetched.
  std::vector<Rank> take_prefetch_slots();
  bool wants_prefetch(const Rank& place, std::int64_t most_per_slot) const;

  // The next four functions are in demand.cpp. `resize` launches and releases executors to meet the
  // demand, as far as the study allows. If no executor can start, it returns the reason.
  std::optional<std::string> resize(const Demand& demand);
  // Releases the jobs that have a free slot and whose time will be up within `seconds`.
  void release_expiring(double seconds);
  // Returns why no job can be had for runs that fit no executor. Each refusal is returned once.
  std::optional<std::string> take_refusal();
  std::string why_runs_wait(std::int64_t running) const;  // Returns "" if nothing is wrong.

  // Decides whether the executor is to blame for an outcome; see blame.cpp. `result` is the state
  // that the outcome has left its run in.
  Blame weigh(ExecutorId id, TrialId trial, TrialState result, const AttemptEnd& outcome);

  bool has_changes() const { return !dirty_.empty(); }
  void take_changes(Changes& changes);
  ExecutorId last_id() const { return last_id_; }
  double allocated_gpu_seconds() const { return allocated_gpu_seconds_; }
  void check() const;

 private:
  LiveExecutor& enrol(Executor record, ExecutorPhase phase);
  void enter(LiveExecutor& executor, ExecutorPhase phase, std::string note);
  void index(const LiveExecutor& executor);
  Welcome welcome(ExecutorId id) const;
  void turn_away(const std::string& peer);
  std::vector<ExecutorId> others_in_job(const LiveExecutor& executor) const;
  void count_time(LiveExecutor& executor, double seconds);
  std::optional<Placement> place(const Need& need, bool if_idle) const;
  std::optional<Placement> place_on(const std::vector<const LiveExecutor*>& executors,
                                    const Need& need, bool if_idle) const;
  Share job_size(const Demand& demand) const;
  std::int64_t executors_for(std::int64_t runs, std::int64_t slots) const;
  std::int64_t most_executors() const;
  void release_surplus(std::int64_t wanted);
  bool wants_larger_job() const;
  void make_way_for_larger_job(std::int64_t wanted);
  void fill_pools(std::int64_t wanted, const Demand& demand);
  bool may_launch(std::size_t pool) const;
  void launch_job(std::size_t pool, const Demand& demand);
  void note_failed_start(const LiveExecutor& live, const std::string& reason);
  bool can_be_replaced(const LiveExecutor& executor) const;
  void set_aside(LiveExecutor& executor, const std::string& reason);
  void exonerate(TrialId trial);

  const Context& context_;
  const StudySpec& spec_ = context_.spec;
  Outbox& outbox_;
  const std::int64_t commits_at_start_;
  ExecutorId last_id_;
  bool may_rejoin_ = true;

  std::map<ExecutorId, LiveExecutor> live_;
  std::unordered_map<std::string, ExecutorId> ids_;
  std::set<std::pair<std::int64_t, ExecutorId>>
      free_slots_;  // The pairs sort by slot first, which spreads the work over the executors.
  std::set<std::pair<ExecutorId, std::int64_t>> prefetch_slots_;
  std::set<ExecutorId> launched_;  // These executors can work now or soon.
  std::set<ExecutorId> starting_;
  std::map<ExecutorId, Executor> dirty_;

  std::int64_t handed_back_ = 0;
  struct Pool {
    std::int64_t failed_starts_in_a_row = 0;
    std::int64_t next_launch_tick = 0;
  };
  std::vector<Pool> pools_{spec_.launcher.pools.size()};
  std::string start_failure_;
  std::optional<Share> sought_;  // See Demand::too_big.
  // This many larger jobs for `sought_` have been refused or have started.
  std::size_t enlarged_jobs_ = 0;
  std::int64_t most_memory_bytes_ = 0;  // The largest executor so far had this much memory.
  bool has_told_of_expiry_ = false;
  bool has_bad_setup_ = false;
  double allocated_gpu_seconds_;
  // Jobs keep away from these nodes. Each node maps to the trials, if any, that made it suspect.
  std::map<std::string, std::set<TrialId>> suspect_nodes_;
  std::set<TrialId> retried_elsewhere_;
};

}  // namespace assay::core
