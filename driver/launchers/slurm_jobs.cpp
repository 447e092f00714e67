#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/spawn.hpp"
#include "driver/launchers/job_bundle.hpp"
#include "driver/launchers/slurm.hpp"
#include "driver/launchers/wrapper.hpp"

namespace assay {
namespace {

class SlurmJobs : public Scheduler {
 public:
  SlurmJobs(const Site& site, const std::atomic<bool>& cancelled)
      : site_(site),
        launcher_(site.spec.launcher),
        slurm_(&cancelled),
        carrier_(&cancelled, kTimeToCarry),
        bundle_(site, cancelled) {}

  Submission submission(const Executor& executor, const Strings& avoided_nodes) override {
    const std::string tag = site_.tag(executor.name);
    Strings argv =
        launcher_.shared
            ? Slurm::sbatch(launcher_.job, tag, site_.study_dir,
                            resolve_path(site_.study_dir, layout::executor_log(executor.name)),
                            launcher_.notice)
            : Slurm::sbatch(launcher_.job, tag, launcher_.scratch,
                            landing_of(executor.name) + ".out", launcher_.notice);
    argv = argv + Slurm::resource_options(site_.spec) + launcher_.job.extra;
    if (!avoided_nodes.empty()) {
      // The last --exclude wins, so it repeats the user's.
      Strings nodes = avoided_nodes;
      for (std::size_t index = 1; index < argv.size(); ++index) {
        if (argv[index].starts_with("--exclude="))
          nodes.push_back(argv[index].substr(argv[index].find('=') + 1));
        if (is_listed(argv[index - 1], {"--exclude", "-x"})) nodes.push_back(argv[index]);
      }
      argv.push_back("--exclude=" + join(nodes, ","));
    }
    return {argv, executor_script(site_, executor, "slurm-executor.sh", landing_of(executor.name))};
  }

  void dry_run(const Submission& submission) override try {
    slurm_.dry_run(submission);
  } catch (const UsageError& refusal) {
    // Slurm says the same of nodes that are only down.
    if (contains(refusal.what(), "node configuration") && slurm_.has_node_for(site_.spec))
      throw Error(refusal.what());
    throw;
  }

  std::string submit(const Executor& /*executor*/, const Submission& submission) override {
    if (!launcher_.shared) bundle_.pack();  // So that a failure here costs no allocation.
    return slurm_.submit(submission);
  }

  std::vector<Job> list() override {
    std::vector<Job> jobs = slurm_.list(site_.tag(""));
    std::erase_if(jobs, [](const Job& job) { return !job.name.starts_with(Slurm::kName); });
    for (Job& job : jobs) {
      if (job.is_live() || launcher_.shared || job.node.empty()) continue;
      job.reason += fmt::format(", with its output in {}:{}.out", job.node, landing_of(job.name));
    }
    return jobs;
  }

  // The second file says that the first is whole.
  void stage_files(const Job& job) override {
    if (launcher_.shared) return;
    const Strings sbcast{"sbcast", "--force", "--preserve", "--jobid=" + job.id};
    carrier_.run(sbcast +
                 Strings{bundle_.pack(), resolve_path(landing_of(job.name), layout::kBundle)});
    carrier_.run(sbcast + Strings{resolve_path(site_.study_dir, layout::kDriverAddress),
                                  landing_of(job.name) + "/sent"});
  }

  void cancel(const Strings& ids, bool /*by_force*/) override { slurm_.cancel(ids); }
  void clean_up() override { bundle_.discard(); }

 private:
  std::string landing_of(const std::string& executor) const {
    return resolve_path(launcher_.scratch, site_.tag(executor));
  }

  const Site& site_;
  const LauncherSpec& launcher_;
  Slurm slurm_;
  Slurm carrier_;
  JobBundle bundle_;
};

std::optional<JobIdentity> own_slurm_job() {
  // A shell that salloc starts on the login node outlives its job.
  if (environment_variable("SLURMD_NODENAME").empty()) return std::nullopt;
  return JobIdentity{environment_variable("SLURM_CLUSTER_NAME"),
                     environment_variable("SLURM_JOB_ID")};
}

bool has_slurm_job_ended(const JobIdentity& job) {
  constexpr Duration kPatience(15'000);
  return parse_integer(job.id) && Slurm(nullptr, kPatience).has_ended(job.cluster, job.id);
}

}  // namespace

// A batch job for each executor.
SchedulerEntry slurm_jobs_entry() {
  return {
      .name = Slurm::kName,
      .title = "Slurm",
      .program = "sbatch",
      .make = make_scheduler<SlurmJobs>,
      .options = {"executors", "slots", "setup", "extra", "template", "partition", "queue", "time",
                  "shared", "scratch", "files", "account", "driver"},
      .own_options =
          R"({"srun": {"type": "boolean", "description": "Run as steps of the present allocation"}})",
      .reserved_flags = Slurm::reserved_flags(),
      .shortest_time = std::chrono::minutes(1),
      .own_job = own_slurm_job,
      .has_ended = has_slurm_job_ended};
}

}  // namespace assay
