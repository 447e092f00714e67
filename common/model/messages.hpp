#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/model/curve.hpp"
#include "common/model/records.hpp"
#include "common/model/run_spec.hpp"

// Any message may be lost, late or duplicated. Each side repeats what is unanswered.
namespace assay {

inline constexpr std::int64_t kProtocolVersion = 6;

// Messages from an executor.

struct Register {
  std::string name;
  ProcessIdentity process;
  std::int64_t slots = 1;  // 0 means as many as fit the study's resources.
  // The attempts that are running, or have ended without an acknowledgement.
  std::vector<AttemptId> attempts;
  Capacity capacity;
  std::string node;  // The scheduler's name for the host, if there is one.
};

// An executor on one of the user's own hosts keeps a finished result this long for a driver.
inline constexpr Duration kLongestAbsence = std::chrono::days(7);

struct Heartbeat {
  std::vector<AttemptId> attempts;
  double seconds = 0;  // How long the executor has been at work, including its job's setup.
  // While the executor's memory is nearly full, this is the attempt that most exceeds its share.
  AttemptId memory_suspect = 0;
  Strings busy_gpus;  // See Capacity.
};

struct Report {
  AttemptId attempt = 0;
  // An attempt's messages count from 1, and its Finish has the last number.
  std::int64_t sequence = 0;
  std::vector<Point> points;
  std::int64_t port = 0;    // If set, the rank is ready, holds this port, and waits for Proceed.
  bool frees_slot = false;  // The attempt's processes are gone, though its outcome is held back.
};

struct AttemptEnd {
  Ending ending = Ending::Open;
  std::string detail;
  double seconds = 0;  // The run has taken this long so far.
  // These names were printed beside a number. They help to explain a missing objective.
  Strings names_seen;
  Strings warnings;  // Warnings about what the run printed.
  bool owns_metrics_csv = false;
  bool has_checkpoints = false;
  std::string code;                  // A fingerprint of the scripts that the command names.
  std::optional<StopOrder> alarm;    // Why the executor itself ended the attempt, if it did.
  std::vector<SeriesChoice> series;  // The rules that it proposes for names that are not pinned.
  std::string advice;                // The setting that would read an objective that is missing.
  // The attempt reported nothing itself, and resumed after one that was not followed to its end.
  bool may_lack_last_report = false;
  double attempt_seconds = 0;  // How long this attempt has held its slot.
  Usage usage;
  Shortage shortage = Shortage::None;
  std::vector<Doubt> doubts;       // Doubts about how its objectives were read.
  std::int64_t written_bytes = 0;  // The size of the run's `files` folder.
  std::int64_t free_bytes = 0;     // The space that is left on that folder's disk.
  // One of its processes got a KILL that was not Assay's. This field is not sent to the driver.
  bool was_killed = false;
};

struct Finish {
  AttemptId attempt = 0;
  std::int64_t sequence = 0;
  AttemptEnd outcome;
  // The last points travel here, which saves a message and often a commit.
  std::vector<Point> points;
};

// The executor takes no more work. With `gone`, its trials' processes have all ended and it exits.
struct Leave {
  bool gone = false;
  double seconds = 0;  // See Heartbeat.
};

// Messages from the driver.

// Answers Register and Heartbeat.
struct Welcome {
  ExecutorId executor = 0;
  Duration heartbeat{};
  Duration driver_timeout{};
};

struct Assign {
  std::int64_t slot = 0;
  AttemptId after = 0;  // The attempt that this one waits behind in the slot, or 0.
  RunSpec run;
};

// Lets an attempt start once every rank is ready.
struct Proceed {
  AttemptId attempt = 0;
  Strings peers;  // Each rank's address, as host:port.
};

// Answers a Register that was meant for an earlier driver.
struct Hail {};

struct Stop {
  AttemptId attempt = 0;
  std::string reason;
};

// Everything up to `sequence` is committed.
struct Ack {
  AttemptId attempt = 0;
  std::int64_t sequence = 0;
  std::string verdict;  // In answer to a Finish: the text for the executor's log.
  // In answer to a Report: the step at which the run is next judged, where a client library waits.
  std::optional<double> next_decision;
};

// The reports up to `sequence` lead to no stop. This message need not wait for their commit, since
// a trial also goes on when it has no driver.
struct Continue {
  AttemptId attempt = 0;
  std::int64_t sequence = 0;
  double next_decision = 0;
};

struct Shutdown {
  std::string reason;
  // The executor was given up for lost, and may register under a new name.
  bool may_rejoin = false;
};

// Messages between a command and the driver.

enum class Verb { Stop, Retry, Add, Drain, Set, CopyStore, Locate, Discard, Restore };
constexpr auto names_of(Verb) {
  return std::array{"stop",     "retry",  "add",     "drain",  "set",
                    "snapshot", "locate", "discard", "restore"};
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
  std::vector<TrialId> trials;  // The trials that the request changed.
};

// Messages between the driver and an executor that cannot see the study's folder. Each request
// waits for its reply, and can be repeated.

enum class FileVerb {
  Prepare,  // Make the run's folder ready, and list it.
  Read,
  Write,  // Write `bytes` at `offset`, and end the file there.
  Move,   // `bytes` has the new path.
  Link,   // `bytes` has the link's target.
  Remove,
};
constexpr auto names_of(FileVerb) {
  return std::array{"prepare", "read", "write", "move", "link", "remove"};
}

inline constexpr std::int64_t kFileBlockBytes = 1 << 20;
// A file has this suffix while it is being transferred.
inline constexpr const char* kFileDraftSuffix = ".assay-draft";

struct FileRequest {
  FileVerb verb = FileVerb::Prepare;
  std::string path;  // The path is relative to the run's folder.
  std::int64_t offset = 0;
  std::string bytes;
  std::string executor;
  AttemptId attempt = 0;  // With 0, the request writes to the executor's log.
  std::int64_t id = 0;
};

struct FileReply {
  std::int64_t id = 0;
  std::string failure;
  std::string bytes;
  TextMap files;  // Maps each path to its link's target, or to empty text if it is no link.
};

// The order is part of the protocol.
using Body =
    std::variant<Register, Heartbeat, Report, Finish, Leave, Welcome, Assign, Stop, Ack, Shutdown,
                 Request, Reply, Proceed, Hail, FileRequest, FileReply, Continue>;

struct Message {
  Epoch epoch = 0;
  // The driver's count of commits, which executors echo. An executor that knows a higher count than
  // the store's shows that the store was rolled back.
  std::int64_t commits = 0;
  Body body;
};

}  // namespace assay
