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

// Answered, some time, by on_ended().
struct Start {
  ExecutorId executor = 0;
  std::int64_t slot = 0;
  RunSpec run;
};

// The rank in that slot may launch its program.
struct Release {
  std::int64_t slot = 0;
  Strings peers;
};

// The trial in that slot, which waits for a decision, may go on.
struct Resume {
  std::int64_t slot = 0;
  std::optional<double> next_decision;  // Absent if the driver has not said.
};

struct Terminate {
  std::int64_t slot = 0;
  std::string reason;
  bool is_urgent = false;  // The executor is leaving.
  bool at_time_limit = false;
};

// Replace the spool with these messages, durably. Answered by on_spooled().
struct Spool {
  std::vector<Message> messages;
};

struct Remark {
  std::string text;
};

struct Exit {
  std::string reason;
  bool orphaned = false;    // It gave up on the driver.
  bool may_rejoin = false;  // As a new executor.
};

using Effect = std::variant<Transmit, Start, Release, Resume, Terminate, Spool, Remark, Exit>;

// An executor's attempts and unacknowledged reports, as a deterministic state machine with no I/O,
// clock or thread. Its host feeds it events and then performs take_effects() in order.
class ExecutorMachine {
 public:
  // `patience` is how long it waits for a driver until one tells it otherwise.
  //
  // A scheduler signals a trial along with its executor, and the trial's exit can be seen first. So
  // `under_scheduler`, an outcome is held back for a tick.
  ExecutorMachine(Register self, Duration patience, bool under_scheduler = false);

  void on_connected(Epoch epoch);
  void on_disconnected();
  void on_message(const Message& message);
  void on_tick();  // Once per tick_interval().

  void on_ready(std::int64_t slot, std::int64_t port);
  void on_points(std::int64_t slot, std::vector<Point> points);
  // Answered by Resume once its points have been judged, or at once if there is no driver.
  void on_waiting(std::int64_t slot);
  void on_ended(std::int64_t slot, Outcome outcome);  // Once none of its processes is left.
  void on_spooled(bool durable);
  void on_preempted();
  void on_time_limit();

  std::vector<Effect> take_effects();

  Duration tick_interval() const { return terms_.heartbeat; }
  bool has_room_for_points() const { return pending_points_ < kMostPendingPoints; }
  // The driver lines up this many only behind trials of a few milliseconds.
  bool has_long_line() const {
    return waiting_.size() >= 8 * std::max<std::size_t>(running_.size(), 1);
  }
  // The driver has not answered lately, so it may have moved.
  bool needs_driver() const { return !connected_ || silent_ticks_ > 2; }

 private:
  // An attempt that waits or runs, or whose messages are not all acknowledged.
  struct Held {
    TrialId trial = 0;
    std::deque<Body> unacknowledged;  // Reports, and at last a Finish.
    std::int64_t acknowledged = 0;
    std::int64_t judged = 0;
    std::size_t in_flight = 0;  // How many of `unacknowledged` have been sent.
    std::size_t sealed = 0;     // How many may have been seen elsewhere, and so cannot grow.
    bool stalled = false;       // No acknowledgement since the last tick.
    bool ended = false;
    bool is_released = false;
    bool has_reported = false;
    bool awaits_decision = false;
    std::optional<double> next_decision;
    std::optional<std::string> stop_reason;
    std::optional<Outcome> provisional;
    bool has_seen_tick = false;  // Since its outcome became provisional.

    std::int64_t next_sequence() const { return acknowledged + std::ssize(unacknowledged) + 1; }
  };

  // Assigned to a slot that is still busy.
  struct Waiting {
    Assign assign;
    bool has_seen_tick = false;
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
  void finish(AttemptId attempt, Outcome outcome);
  void confirm(AttemptId attempt, Held& held);
  Report& open_report(AttemptId attempt);
  void transmit(Body body);
  void announce();
  void interrupt(std::int64_t slot, const std::string& reason);
  void leave(Exit exit);
  void send_pending();
  void resume_decided();
  void spool_if_due();
  void exit_if_done();
  bool awaits_acknowledgement() const;
  bool holds_result() const;

  Register self_;
  Welcome terms_;
  bool under_scheduler_;
  Epoch epoch_ = 0;
  std::int64_t commits_seen_ = 0;
  bool connected_ = false;
  bool welcomed_ = false;  // By the driver of `epoch_`.
  std::int64_t silent_ticks_ = 0;

  std::map<AttemptId, Held> held_;
  std::map<std::int64_t, AttemptId> running_;  // By slot.
  std::map<std::int64_t, AttemptId> latest_;   // By slot, so that a late Assign is not run twice.
  std::vector<Waiting> waiting_;
  std::size_t pending_points_ = 0;

  enum class SpoolState { Current, Behind, Writing, Failed };
  SpoolState spool_ = SpoolState::Current;
  bool spool_due_ = false;

  std::optional<Exit> leaving_;
  bool preempted_ = false;
  bool out_of_time_ = false;
  bool dismissed_ = false;  // The driver wants nothing more.
  std::int64_t leaving_ticks_ = 0;
  bool exited_ = false;
  std::vector<Effect> effects_;
};

}  // namespace assay::executor
