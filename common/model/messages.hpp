#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/model/records.hpp"
#include "common/model/run_spec.hpp"

// Any message may be lost, late or doubled. Each side repeats what is unanswered.
namespace assay {

inline constexpr std::int64_t kProtocolVersion = 1;
inline constexpr std::int64_t kMostSlots = 4096;

// From an executor.

struct Register {
  std::string name;
  ProcessIdentity process;
  std::int64_t slots = 1;
  std::vector<AttemptId> attempts;  // Running, or ended and unacknowledged.
};

struct Heartbeat {
  std::vector<AttemptId> attempts;
};

struct Report {
  AttemptId attempt = 0;
  std::int64_t sequence = 0;  // From 1. An attempt's Finish has the last.
  std::vector<Point> points;
};

struct Outcome {
  Ending ending = Ending::Open;
  std::string detail;
  double seconds = 0;  // Of the run so far.
  Strings names_seen;  // Printed beside a number, to explain a missing objective.
  Strings warnings;    // About what it printed.
  bool owns_metrics_csv = false;
};

struct Finish {
  AttemptId attempt = 0;
  std::int64_t sequence = 0;
  Outcome outcome;
  std::vector<Point> points;  // The last ones, which saves a message and often a commit.
};

// It takes no more work. With `gone`, its trials' processes have all ended and it exits.
struct Leave {
  bool gone = false;
};

// From the driver.

// Answers Register and Heartbeat.
struct Welcome {
  ExecutorId executor = 0;
  Duration heartbeat{};
  Duration driver_timeout{};
};

struct Assign {
  std::int64_t slot = 0;
  AttemptId after = 0;  // The attempt that it waits behind in that slot, or 0.
  RunSpec run;
};

struct Stop {
  AttemptId attempt = 0;
  std::string reason;
};

// Everything up to `sequence` is committed.
struct Ack {
  AttemptId attempt = 0;
  std::int64_t sequence = 0;
  std::string verdict;  // For the executor's log, in answer to a Finish.
};

struct Shutdown {
  std::string reason;
  bool may_rejoin = false;  // It was given up for lost, and is welcome under a new name.
};

// Between a command and the driver.

enum class Verb { Stop, Retry, Add, Drain, Set, Snapshot };
constexpr auto names_of(Verb) {
  return std::array{"stop", "retry", "add", "drain", "set", "snapshot"};
}

struct Request {
  Verb verb = Verb::Stop;
  std::vector<TrialId> trials;
  std::string executor;
  Map values;
};

struct Reply {
  bool ok = true;
  std::string text;
  std::vector<TrialId> trials;  // Those that it changed.
};

// The order is part of the protocol.
using Body = std::variant<Register, Heartbeat, Report, Finish, Leave, Welcome, Assign, Stop, Ack,
                          Shutdown, Request, Reply>;

struct Message {
  Epoch epoch = 0;
  // The driver's count of commits, which executors echo. One who knows a higher count than the
  // store does shows that the store was rolled back.
  std::int64_t commits = 0;
  Body body;
};

}  // namespace assay
