#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/model/messages.hpp"
#include "common/model/records.hpp"
#include "driver/core/trial_table.hpp"

// What the study machine takes from the store, and what it asks of the world.
namespace assay {

using RankCurves = std::map<std::int64_t, std::map<std::string, Curve>>;  // By rank and name.

struct StoredStudy {
  Progress progress;
  TrialTable trials;
  std::vector<Attempt> open_attempts;
  std::vector<Executor> executors;
  std::map<RunId, std::vector<MetricHistory>>
      histories;                            // One per objective, of the runs that it tracks.
  std::map<RunId, RankCurves> rank_curves;  // Of those whose ranks are averaged.
};

struct PointChange {
  RunId run;
  std::int64_t rank =
      0;  // 0 for what stands for the run, and r + 1 for what rank r adds to a mean.
  bool erase_all = false;  // The run starts over.
  std::vector<Point> points;
  std::string erased_metric;        // The run loses all of its points of this name.
  std::optional<RunId> moved_from;  // After any erasing, the points stored there become the run's.
};

// One transaction. Records replace those with the same id, and point changes apply in order.
struct Changes {
  Progress progress;
  std::vector<Trial> trials;  // By id.
  std::vector<Attempt> attempts;
  std::vector<Executor> executors;
  std::vector<PointChange> points;
};

struct Send {
  std::string peer;
  Message message;
};

// Start this executor. Answered by on_sighted(), and some time by on_exited().
struct Launch {
  Executor executor;
  Strings avoided_nodes;
};

// Ask the scheduler whether this silent executor's job is suspended. Answered by on_answer().
struct Inquire {
  Executor executor;
};

// End what is left of this executor and read its spool. Answered by on_reaped().
struct Reap {
  Executor executor;
  bool even_if_alive = false;  // Otherwise a live executor and its trials are left alone.
  bool is_leaving = false;     // It has said that nothing of it runs any more.
};

// Its spool has been imported and can go.
struct Forget {
  std::string executor;
};

// A run has finished. Its trial is among the batch's changes.
struct Announce {
  RunId run;
  bool ends_trial = true;
};

// Delete the checkpoints in these folders of one run.
struct Discard {
  Strings folders;
};

struct Note {
  enum class Level { Logged, Shown, Warning };

  std::string text;
  Level level = Level::Logged;
};

using Action = std::variant<Send, Launch, Inquire, Reap, Forget, Announce, Discard, Note>;

// Commit `changes`, if there are any, and only then perform `actions`.
struct Batch {
  std::optional<Changes> changes;
  std::vector<Action> actions;

  // Null if the run was queued again within the same batch.
  const Trial* trial_of(const Announce& announce) const {
    if (!changes) return nullptr;
    const auto trial =
        std::ranges::lower_bound(changes->trials, announce.run.trial, {}, &Trial::id);
    return is_finished(trial->runs.at(announce.run.repeat).state) ? &*trial : nullptr;
  }
};

}  // namespace assay
