#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "common/model/records.hpp"
#include "driver/launchers/site.hpp"

namespace assay {

struct Job {
  // A hopeless job waits for something that will never come.
  enum class State { Waiting, Hopeless, Running, Ending, Ended };

  std::string id;
  std::string name;  // Of the executor or driver that it was submitted for.
  State state = State::Waiting;
  std::string node;
  std::string reason;               // Why it waits, or how it ended.
  bool took_its_processes = false;  // It has ended, and the scheduler saw them all go.

  bool is_live() const { return state != State::Ended; }
};

struct Submission {
  Strings argv;
  std::string script;
};

// One study's executors in one cluster, through the site's own commands. Every call blocks, under a
// deadline, and throws Error with the scheduler's message.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual Submission submission(const Executor& executor, const Strings& avoided_nodes) = 0;
  // Submits nothing. Throws UsageError if the scheduler would never run such a job.
  virtual void dry_run(const Submission& submission) = 0;
  // Returns the job's id, if that is known yet. The job may exist even if this throws.
  virtual std::string submit(const Executor& executor, const Submission& submission) = 0;

  // This user's jobs for the study: all that are live, and perhaps some that have ended.
  virtual std::vector<Job> list() = 0;
  // Called for a job that has started, until it has once returned.
  virtual void stage_files(const Job& /*job*/) {}
  // What more can be learned of why a job has ended. Empty if nothing.
  virtual std::string exit_reason(const std::string& /*id*/) { return ""; }

  // Only a listing says whether they are gone.
  virtual void cancel(const Strings& ids, bool by_force) = 0;
  // No job is left, and what was put in place for them can go.
  virtual void clean_up() {}
};

struct SchedulerEntry {
  LauncherKind kind = LauncherKind::Slurm;
  const char* title = "";    // For users.
  const char* program = "";  // What must be on PATH.
  // Commands give up once `cancelled` is set. Both arguments must outlive the result.
  std::unique_ptr<Scheduler> (*make)(const Site& site,
                                     const std::atomic<bool>& cancelled) = nullptr;
};

const SchedulerEntry& scheduler_for(LauncherKind kind);

template <class Kind>
std::unique_ptr<Scheduler> make_scheduler(const Site& site, const std::atomic<bool>& cancelled) {
  return std::make_unique<Kind>(site, cancelled);
}

}  // namespace assay
