#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/command/invocation.hpp"
#include "common/model/study_spec.hpp"
#include "driver/results/standings.hpp"
#include "driver/store/store.hpp"

namespace assay {

// A stored study as users should see it.
struct StudyView {
  std::string dir;  // The path is absolute.
  Store& store;
  const StudySpec& spec;
  std::function<StudySpec(std::int64_t)> spec_of_revision;
  std::optional<ProcessIdentity> driver;  // Without a driver, nothing is shown as running.

  std::string driver_job;          // The id of the cluster job that the driver runs in, if any.
  std::string queued_driver;       // Describes a driver that is waiting as a job.
  std::set<ExecutorId> survivors;  // The executors known to have outlived their driver.
  // If set, for_each_trial() visits only these trials, and its bounds are positions in this list.
  std::optional<std::vector<TrialId>> selection;

  Progress basis = store.progress();  // Supplies the series and the edits by which curves are read.

  Progress progress() const;
  results::Standings standings() const;
  std::optional<Outcome> trial(TrialId id) const;
  void for_each_trial(const std::function<void(const Outcome&)>& visit, TrialId first = 0,
                      TrialId last = INT64_MAX) const;
  // Returns the curves of one of the run's results: all of them, or only that of `metric`.
  std::map<std::string, Curve> curves(const Summary& trial, const RunOutcome& run,
                                      const Result& result, const std::string& metric = "") const;

  // Returns the best trial, the best of each group or, with several objectives, the Pareto front.
  // The result is empty if no trial is eligible, or if the retest has failed.
  std::vector<Outcome> winners() const;

  // Returns a path in reruns/ that does not exist yet.
  std::string fresh_folder_for(TrialId trial) const;

  // These two return the command that trains the trial again, in a fresh folder if it writes to
  // one. command_line_of() spells it for a shell in the current directory.
  Invocation invocation_of(const Outcome& trial) const;
  std::string command_line_of(const Outcome& trial) const;
  // Returns the folder of the project files that the trial's first run wrote, if it wrote any.
  std::optional<std::string> files_of(const Outcome& trial) const;
  Value provenance_of(const Outcome& trial) const;
  // Checks whether the project's code differs from the snapshot's.
  bool has_edits_since(std::int64_t snapshot) const;

  bool shows_env = false;
  // Caches the standings of a study with groups, together with the number of the commit that they
  // are valid for.
  mutable std::optional<std::pair<std::int64_t, results::Standings>> known_standings;
  // Caches has_edits_since(), to avoid reading the code for each trial.
  mutable std::map<std::int64_t, bool> edited_since;
};

}  // namespace assay
