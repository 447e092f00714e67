#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "common/base/ids.hpp"
#include "common/base/names.hpp"
#include "common/base/process_identity.hpp"
#include "common/base/text.hpp"
#include "common/model/curve.hpp"
#include "common/model/launcher_spec.hpp"
#include "common/model/resources.hpp"
#include "common/space/value.hpp"

// What a study remembers: trial (a configuration) > run (a seed) > attempt > rank.
namespace assay {

enum class TrialState { Queued, Running, Paused, Completed, Stopped, Diverged, Failed };
constexpr auto names_of(TrialState) {
  return std::array{"queued", "running", "paused", "completed", "stopped", "diverged", "failed"};
}
// A run in one of these states takes its values from its curves.
constexpr bool gives_value(TrialState state) {
  return state == TrialState::Completed || state == TrialState::Stopped;
}
constexpr bool is_finished(TrialState state) {
  return gives_value(state) || state == TrialState::Diverged || state == TrialState::Failed;
}

enum class StopCause {
  Rule,       // The study's stopping rule, or PBT, found it behind others.
  Unhealthy,  // It diverged, or a health rule found something wrong.
  Converged,  // A health rule found that it no longer improves.
  MaxSteps,
  Limit,  // The study's deadline, budget or target was reached, or its evaluations gave out.
  User,
  Edit,  // The study no longer has its configuration.
};
constexpr auto names_of(StopCause) {
  return std::array{"rule", "unhealthy", "converged", "max steps", "limit", "user", "edit"};
}

// A decision to end a run early. A rule also says what it saw.
struct StopOrder {
  std::string reason;
  std::optional<double> step;
  std::optional<double> value;
  std::optional<double> threshold;
  TrialState state = TrialState::Stopped;  // It may also be paused or diverged.
  StopCause cause = StopCause::Rule;
};

// What a run had come to before it was run again. It stands until there is a new result.
struct EarlierResult {
  TrialState state = TrialState::Stopped;
  std::string reason;
  std::optional<StopOrder> stop;
  std::vector<double> values;
  std::optional<double> peak;
  std::optional<double> peak_step;
  std::map<std::string, Sample> metrics;
  std::int64_t steps = 0;
  double seconds = 0;
  Curve rung_values;
  std::int64_t attempt = 0;  // Its files go to attempts/<n>/ under this number.
};

struct Run {
  std::int64_t seed = 0;
  TrialState state = TrialState::Queued;
  std::string reason;
  std::optional<StopOrder> stop;
  std::vector<double> values;             // One per objective, or none.
  std::optional<double> peak;             // The first objective at its best step.
  std::map<std::string, Sample> metrics;  // The last report of each.
  std::int64_t steps = 0;                 // At which the first objective was reported.
  double seconds = 0;
  double reached = 0;  // The furthest step that it has been charged for.
  Curve
      rung_values;  // The first objective at each rung of the stopper's ladder that it has passed.
  std::optional<double> budget;  // The step at which it pauses. Infinite after the last rung.

  std::int64_t attempts = 0;
  std::int64_t failures = 0;        // Its own, which cost retries.
  std::int64_t losses = 0;          // Executors lost under it since it last made progress.
  std::int64_t failed_attempt = 0;  // See RunSpec.
  std::string folder;
  bool folder_in_doubt = false;  // A lost attempt may still write there.
  Strings earlier_folders;
  bool owns_metrics_csv = false;             // The trial wrote a metrics.csv itself.
  std::string code;                          // A fingerprint of the scripts that its command names.
  std::int64_t snapshot = 0;                 // The copy of the code that it ran from, or 0.
  bool is_retest = false;                    // It has no say in its trial's state and values.
  std::int64_t points_received = 0;          // Since it last started over. See the journal.
  bool has_lost_checkpoints = false;         // `keep` has deleted them.
  std::map<std::string, SeriesKind> series;  // Of each metric that was chosen among several.
  std::string fold;                          // It is empty in a study without folds.
  std::optional<double> peak_step;
  // A script that runs its folds in turn passes over the same steps again. These are the rung
  // values of each pass before the present one.
  std::vector<Curve> earlier_passes;
  std::optional<double> noise;        // This is the deviation of a report, among its first ones.
  std::optional<double> start_steps;  // Its start-up took as long as this many steps of training.
  Usage usage;
  // With `auto`, it has run out of room with less than this.
  std::int64_t least_memory_bytes = 0;
  double least_gpus = 0;
  std::vector<EarlierResult> earlier;  // It has one at most, and none once the run has finished.

  Strings folders() const { return earlier_folders + Strings{folder}; }
  // A completed run has a reason only if its value may not be its last.
  bool is_in_doubt() const { return state == TrialState::Completed && !reason.empty(); }
};

// Trials that the user adds do not count against `trials`.
enum class Origin { Search, User };
constexpr auto names_of(Origin) { return std::array{"search", "user"}; }

struct Trial {
  TrialId id = 0;
  std::int64_t revision = 0;  // Of the study file that it last ran under.
  Origin origin = Origin::Search;
  std::string variant;
  ConfigurationKey key = 0;
  Configuration params;
  TrialState state = TrialState::Queued;
  std::vector<double> values;  // The mean of its runs' values, or none.
  std::optional<double> peak;
  std::vector<Run> runs;

  std::string method;             // The sampler that proposed it.
  std::optional<TrialId> parent;  // It starts from that one's checkpoints, taken at `first_step`.
  double first_step = 0;
  std::int64_t finished_as = 0;  // 1 for the first trial to finish. Models learn in this order.

  ConfigurationKey exact_key = 0;  // The search goes by this one. See exact_key_of().
  bool runs_to_end = false;        // The user asked for it by name, so no stopping rule judges it.
  bool is_discarded = false;
  std::string outdated;  // Why the study as it now stands could not have run it, if that is so.
  std::string unmet;     // Which of `require` it has failed, once it has finished.
  std::optional<double> shortfall;  // This says by how much. It is absent if a metric is missing.

  // It has no place in the ranking, the models or the budget.
  bool is_excluded() const { return is_discarded || !outdated.empty(); }
  std::int64_t repeats() const { return std::ranges::count(runs, false, &Run::is_retest); }
  std::int64_t retests() const { return std::ssize(runs) - repeats(); }
  // Finished, and so are its retests.
  bool is_done() const { return std::ranges::all_of(runs, is_finished, &Run::state); }
};

struct RunId {
  TrialId trial = 0;
  std::int64_t repeat = 0;

  // The points of the run's earlier result are stored under this id.
  RunId earlier() const { return {trial, -1 - repeat}; }
  auto operator<=>(const RunId&) const = default;
};

enum class Ending {
  Open,
  Exited,  // By itself, with status 0.
  Failed,  // By itself, otherwise.
  TimedOut,
  Interrupted,  // By Assay or a scheduler, whatever its status.
  Lost,         // Its executor or guardian died.
  Faulted,      // The executor could not serve it, for example on a full disk.
  Returned,     // It never started.
  Expired,      // By its job's time limit, with no checkpoint to continue from.
};
constexpr auto names_of(Ending) {
  return std::array{"open", "exited",  "failed",   "timed out", "interrupted",
                    "lost", "faulted", "returned", "expired"};
}

constexpr bool has_ended_by_itself(Ending ending) {
  return ending == Ending::Exited || ending == Ending::Failed || ending == Ending::TimedOut;
}
constexpr bool has_ended_badly(Ending ending) {
  return ending != Ending::Open && ending != Ending::Exited;
}

// Where one of an attempt's processes runs.
struct Rank {
  ExecutorId executor = 0;
  std::int64_t slot = 0;
  std::int64_t received = 0;  // The sequence number of its last recorded message.
  std::int64_t port = 0;      // Once it is ready to start with the others.
  bool is_open = true;
};

// To executors each rank is an attempt of its own, whose id is this one's plus the rank.
struct Attempt {
  AttemptId id = 0;
  RunId run;
  std::int64_t number = 1;
  std::vector<Rank> ranks;
  std::optional<double> budget;
  std::string checkpoint_source;  // The folder that it continues from, if any.
  Ending ending = Ending::Open;   // Until all of its ranks have ended.
  Ending cause = Ending::Open;    // The ending so far that says most.
  std::string detail;
  Strings names_seen;  // For these three, see Outcome. They are not stored.
  std::string advice;
  bool may_lack_last_report = false;
  // These times, like an executor's, are of Progress::seconds.
  std::optional<double> started_at;
  std::optional<double> ended_at;
  std::vector<Share> shares;  // There is one for each rank, or none if it holds no resources.

  Share share_of(std::int64_t rank) const { return shares.empty() ? Share() : shares.at(rank); }
};

enum class ExecutorState { Starting, Active, Draining, SetAside, Ending, Gone };
constexpr auto names_of(ExecutorState) {
  return std::array{"starting", "active", "draining", "set aside", "ending", "gone"};
}

struct Executor {
  ExecutorId id = 0;
  std::string name;
  std::string launcher = kManualLauncher;
  ProcessIdentity process;
  std::int64_t slots = 1;
  ExecutorState state = ExecutorState::Starting;
  std::string note;  // Why it is in that state.
  std::string job;   // The scheduler's id for it, and its name for the host.
  std::string node;
  std::optional<double> launched_at;
  std::optional<double> joined_at;
  std::optional<double> left_at;
  bool was_lost = false;
  std::int64_t pool = 0;
  std::string leader;       // Its job was submitted for that executor. It is empty for its own.
  double held_seconds = 0;  // So much of its life is counted in Progress::allocated_gpu_seconds.
  Share size;               // This is what it is launched with. It is not stored.

  bool is_launched() const { return launcher != kManualLauncher; }
  const std::string& job_name() const { return leader.empty() ? name : leader; }
};

inline Executor executor_to_launch(ExecutorId id, const LauncherSpec& launcher, std::int64_t pool,
                                   Share size) {
  return {.id = id,
          .name = launcher.kind + "-" + std::to_string(id),
          .launcher = launcher.kind,
          .slots = launcher.pools[launcher.pool_index(pool)].slots.value_or(launcher.slots),
          .pool = pool,
          .size = std::move(size)};
}

// What a launcher has learned of an executor.
struct ExecutorNews {
  Executor
      executor;  // It has the process, or the job, its node, and as `note` why it has not joined.
  bool is_held_up = false;  // Its job waits, and the scheduler gives a reason.
  bool is_suspended = false;
  std::optional<double> seconds_left;  // Then its job's time limit interrupts its trials.
};

// Why the last driver ended. `Running` with no live driver means that it crashed.
enum class StudyState { Running, Finished, Interrupted, GaveUp, Failed };
constexpr auto names_of(StudyState) {
  return std::array{"running", "finished", "interrupted", "gave up", "failed"};
}

// The counters that let `status` answer without reading every trial.
struct Progress {
  StudyState state = StudyState::Running;
  std::string note;  // Why it ended, or why trials wait.
  Epoch epoch = 0;
  std::int64_t commits = 0;
  std::int64_t seed = 0;
  std::array<std::int64_t, names_of(TrialState{}).size()> counts{};
  std::optional<std::int64_t> total;
  std::optional<TrialId> best;
  AttemptId last_attempt = 0;
  ExecutorId last_executor = 0;
  double seconds = 0;                   // With a driver alive, over all drivers.
  double steps = 0;                     // Spent by all runs.
  std::optional<bool> has_fixed_units;  // See MetricsSpec. The first report settles it.
  std::vector<SeriesChoice> series;
  double run_seconds = 0;  // All attempts together have taken this long.
  double gpu_seconds = 0;
  double allocated_gpu_seconds = 0;  // Executors have held GPUs this long, busy or not.
  double discarded_seconds = 0;      // These two are of attempts whose work had to be done again.
  double discarded_gpu_seconds = 0;
  std::optional<double> bar;  // See Standings.
  bool is_ruled = true;       // If false, its trials come from a release that had no rulings.

  std::int64_t& count(TrialState of) { return counts.at(static_cast<std::size_t>(of)); }
  std::int64_t count(TrialState of) const { return counts.at(static_cast<std::size_t>(of)); }
  std::int64_t trials() const {
    return std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  }
  std::int64_t finished() const {
    return count(TrialState::Completed) + count(TrialState::Stopped) + count(TrialState::Diverged) +
           count(TrialState::Failed);
  }
};

}  // namespace assay
