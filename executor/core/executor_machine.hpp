#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/model/messages.hpp"

namespace assay::executor {

// Beyond this many unacknowledged points the executor stops reading a trial's output, so that the
// trial waits and nothing is lost.
inline constexpr std::size_t kMostPendingPoints = 50'000;

struct Transmit {
  Message message;
};

// Starts an attempt in the slot. The host calls on_ended() when the attempt has ended.
struct Start {
  ExecutorId executor = 0;
  std::int64_t slot = 0;
  RunSpec run;
};

// Lets the rank in the slot launch its program.
struct Release {
  std::int64_t slot = 0;
  Strings peers;
};

// Lets the trial in the slot, which is waiting for a decision, continue.
struct Resume {
  std::int64_t slot = 0;
  std::optional<double> next_decision;  // This is nullopt if the driver has not given one.
};

struct Terminate {
  std::int64_t slot = 0;
  std::string reason;
  bool is_urgent = false;  // The executor is leaving.
  bool at_time_limit = false;
  bool is_preempted = false;
};

// Durably replaces the spool with these messages. The host then calls on_spooled().
struct Spool {
  std::vector<Message> messages;
};

struct Remark {
  std::string text;
};

struct Exit {
  std::string reason;
  bool orphaned = false;    // The executor gave up waiting for a driver.
  bool may_rejoin = false;  // The process may come back as a new executor.
};

using Effect = std::variant<Transmit, Start, Release, Resume, Terminate, Spool, Remark, Exit>;

// An executor's attempts and unacknowledged reports, as a deterministic state machine with no I/O,
// clock or thread. Its host feeds it events and then performs take_effects() in order.
class ExecutorMachine {
 public:
  // `patience` is how long the executor waits for a driver, until a driver sets another timeout.
  //
  // If `under_scheduler` is set, each outcome is held back for a tick, because a scheduler signals
  // a trial along with its executor and the trial's exit can be seen first.
  //
  // Set `outwaits_driver` if a result has nowhere else to be stored. The executor then keeps it for
  // up to kLongestAbsence.
  ExecutorMachine(Register self, Duration patience, bool under_scheduler = false,
                  bool outwaits_driver = false);

  void on_connected(Epoch epoch);
  void on_disconnected();
  void on_message(const Message& message);
  void on_tick();  // Call this once for each tick_interval().

  void on_ready(std::int64_t slot, std::int64_t port);
  void on_points(std::int64_t slot, std::vector<Point> points);
  // Notes that the slot's trial waits for a decision. A Resume effect follows once its points have
  // been judged, or at once if there is no driver.
  void on_waiting(std::int64_t slot);
  // Call this once none of the attempt's processes is left.
  void on_ended(std::int64_t slot, AttemptEnd outcome);
  void on_spooled(bool durable);
  void on_preempted();
  void on_time_limit();

  std::vector<Effect> take_effects();

  Duration tick_interval() const { return terms_.heartbeat; }
  bool has_room_for_points() const { return pending_points_ < kMostPendingPoints; }
  // Checks whether many attempts are queued. The driver prefetches so many only when trials take a
  // few milliseconds.
  bool has_long_line() const {
    return waiting_.size() >= 8 * std::max<std::size_t>(running_.size(), 1);
  }
  // Checks whether the link is down or the driver has been silent lately, so that it may have
  // moved.
  bool needs_driver() const { return link_ == Link::Down || silent_ticks_ > 2; }

 private:
  enum class Link { Down, Registering, Registered };
  // An executor goes from Working through any one of the next four phases to Exited.
  enum class Phase {
    Working,
    Leaving,    // The executor gave up on the driver, or was told to shut down.
    OutOfTime,  // The job's time limit is near.
    Preempted,  // The executor was signalled, and most likely so were its trials.
    PreemptedOutOfTime,
    Exited,
  };
  enum class AttemptPhase {
    Assigned,     // The attempt waits for its slot, or runs and has not been told of its peers.
    Released,     // The attempt is a rank that has been told of its peers.
    Provisional,  // Its processes are gone, and its outcome is held back.
    ProvisionalOverdue,  // The next tick confirms its outcome.
    Ended,
  };

  // An attempt that waits or runs, or whose messages are not all acknowledged.
  struct Held {
    TrialId trial = 0;
    std::deque<Body> unacknowledged;  // These are reports, and at the end a Finish.
    std::int64_t acknowledged = 0;
    std::int64_t judged = 0;
    std::size_t in_flight = 0;  // This says how many of `unacknowledged` have been sent.
    // This counts the messages that may have been sent or spooled, and so cannot grow.
    std::size_t sealed = 0;
    bool stalled = false;  // No acknowledgement has come since the last tick.
    AttemptPhase phase = AttemptPhase::Assigned;
    std::int64_t points = 0;  // This counts the points that the attempt has reported.
    bool awaits_decision = false;
    std::optional<double> next_decision;
    std::optional<std::string> stop_reason;
    AttemptEnd outcome;  // The outcome is kept here while it is provisional.

    bool is_provisional() const {
      return phase == AttemptPhase::Provisional || phase == AttemptPhase::ProvisionalOverdue;
    }
    std::int64_t next_sequence() const { return acknowledged + std::ssize(unacknowledged) + 1; }
  };

  // An attempt that is assigned to a slot which is still busy.
  struct Waiting {
    Assign assign;
    std::int64_t ticks = 0;
  };

  void on(const Welcome& welcome);
  void on(const Assign& assign);
  void on(const Proceed& proceed);
  void on(const Stop& stop);
  void on(const Ack& ack);
  void on(const Continue& verdict);
  void on(const Shutdown& shutdown);

  void start_next(std::int64_t slot);
  template <class Condition>
  void hand_back(const Condition& condition);
  void finish(AttemptId attempt, AttemptEnd outcome);
  void confirm(AttemptId attempt, Held& held);
  Report& open_report(AttemptId attempt);
  void transmit(Body body);
  void announce();
  void interrupt(std::int64_t slot, const std::string& reason, bool is_pressing);
  void leave(Phase phase, Exit exit);
  void send_pending();
  void resume_decided();
  void spool_if_due();
  void exit_if_done();
  bool awaits_acknowledgement() const;
  bool holds_result() const;
  bool is_leaving() const { return phase_ != Phase::Working; }
  bool is_preempted() const {
    return phase_ == Phase::Preempted || phase_ == Phase::PreemptedOutOfTime;
  }
  bool is_out_of_time() const {
    return phase_ == Phase::OutOfTime || phase_ == Phase::PreemptedOutOfTime;
  }
  bool is_registered() const { return link_ == Link::Registered; }

  Register self_;
  Welcome terms_;
  bool under_scheduler_;
  bool outwaits_driver_;
  Epoch epoch_ = 0;
  std::int64_t commits_seen_ = 0;
  Link link_ = Link::Down;  // This is the link to the driver of `epoch_`.
  std::int64_t silent_ticks_ = 0;

  std::map<AttemptId, Held> held_;
  std::map<std::int64_t, AttemptId> running_;  // The key is the slot.
  // Each slot has its latest attempt here, so that a late Assign is not run twice.
  std::map<std::int64_t, AttemptId> latest_;
  std::vector<Waiting> waiting_;
  std::size_t pending_points_ = 0;

  enum class SpoolState { Current, Behind, Writing, Failed };
  SpoolState spool_ = SpoolState::Current;
  bool spool_due_ = false;

  Phase phase_ = Phase::Working;
  Exit exit_;  // This says why the executor leaves, once it is no longer working.
  // An executor that is leaving waits this many more ticks for acknowledgements. The value is
  // nullopt after a Shutdown, since the driver then sends none.
  std::optional<std::int64_t> ticks_to_deliver_ = 2;
  std::vector<Effect> effects_;
};

}  // namespace assay::executor
