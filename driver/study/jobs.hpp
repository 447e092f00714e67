#pragma once

#include <optional>
#include <string>

#include "driver/launchers/scheduler.hpp"
#include "driver/study/locate.hpp"

// These functions are what commands do differently for a study on a cluster.
namespace assay {

enum class Purpose { Check, Run, Submit };

struct JobPreview {
  std::optional<Submission> executor;
  std::optional<Submission> driver;
  std::optional<Duration> time_limit;  // This is the longest that a job may run, if that is known.
  std::string vetted_by;  // The scheduler's name, if it was asked and raised no objection.
};

// Asks the scheduler whether the study's jobs could ever run, and throws UsageError if not. If the
// scheduler cannot be asked, the study gets a warning.
JobPreview dry_run_jobs(LoadedStudy& study, Purpose purpose);

// Returns why `assay submit` must leave the driver on this host although the study runs on Slurm,
// and how to change that. Returns "" if nothing is in the way.
std::string obstacle_to_driver_job(const StudySpec& spec);

// The next two functions are for commands that do not own the study.
std::optional<std::string> cut_driver_chain(const std::string& dir);  // Returns any failure.
std::string describe_queued_driver(const std::string& dir);  // Returns "" if no driver is queued.

}  // namespace assay
