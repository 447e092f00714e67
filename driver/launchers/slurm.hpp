#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "common/os/run_program.hpp"
#include "driver/launchers/scheduler.hpp"

namespace assay {

// Slurm's commands. Calls block, and throw Error.
class Slurm {
 public:
  static constexpr const char* kName = "slurm";
  static Strings reserved_flags() {
    return {"--job-name", "-J", "--array",    "-a", "--wrap",
            "--wait",     "-W", "--clusters", "-M", "--requeue"};
  }

  explicit Slurm(const std::atomic<bool>* cancelled = nullptr,
                 Duration patience = ProgramOptions().patience);

  std::string run(const Strings& argv, std::string input = {}) const;

  std::string submit(const Submission& submission) const;
  // Runs a command that only tries a request, as Scheduler::dry_run() does.
  static void dry_run(const Strings& argv, const ProgramOptions& options);
  void dry_run(const Submission& submission) const;
  // By their configuration, whether or not they are up.
  bool has_node_for(const StudySpec& spec) const;
  // This user's jobs whose names start with `prefix`, named by the rest.
  std::vector<Job> list(const std::string& prefix) const;
  void cancel(const Strings& ids) const;

  // True only if this is that cluster, and it has seen the last of the job's processes.
  bool has_ended(const std::string& cluster, const std::string& job) const;

  // `sbatch` with all but the resources and the job's extra words. USR1 comes `notice` before the
  // time limit, or a little earlier.
  static Strings sbatch(const JobSpec& job, const std::string& name, const std::string& folder,
                        const std::string& output, Duration notice);
  static std::string output_option(const std::string& path);
  static std::string user_option();
  // What one executor needs.
  static Strings resource_options(const StudySpec& spec);

 private:
  ProgramOptions options_;
};

}  // namespace assay
