#include "driver/launchers/slurm.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/error.hpp"
#include "common/os/spawn.hpp"
#include "driver/launchers/tools.hpp"

namespace assay {
namespace {

// These would hide jobs from squeue and scancel, keep a job's errors out of its log, or give a new
// job the shape of the one that the driver runs in.
bool misleads(std::string_view variable) {
  const std::string_view name = variable.substr(0, variable.find('='));
  if (is_listed(name, {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT"})) return false;
  return std::ranges::any_of(
      std::array{"SLURM_", "SLURMD_", "SQUEUE_", "SINFO_", "SCANCEL_", "SBATCH_ARRAY_",
                 "SBATCH_CLUSTERS", "SBATCH_WAIT=", "SBATCH_ERROR="},
      [&](const char* prefix) { return variable.starts_with(prefix); });
}

// Others pass: an outage, a limit on queued jobs, nodes that are down.
bool is_lasting_refusal(std::string_view message) {
  // What --test-only says of a reservation that has not begun. The job itself would wait for it.
  if (contains(message, "Invalid time specified")) return false;
  return std::ranges::any_of(
      std::array{"node configuration is not available", "can not be satisfied",
                 "More processors requested than permitted", "nvalid", "unrecognized option",
                 "Access/permission denied"},
      [&](const char* part) { return contains(message, part); });
}

// Such as "gpu:a100:4(S:0-1),mps:100".
std::int64_t gpus_in(std::string_view resources) {
  std::int64_t gpus = 0;
  for (const std::string_view resource : split(resources, ',')) {
    if (resource.starts_with("gpu"))
      gpus += parse_integer(split(resource.substr(0, resource.find('(')), ':').back()).value_or(1);
  }
  return gpus;
}

Job job_from(const Strings& row) {
  const std::string& state = row[2];
  const std::string& reason = row[4];
  Job job{.id = row[0], .name = row[1], .state = Job::State::Running, .node = row[3]};
  if (state == "PENDING" || state == "CONFIGURING" || state.starts_with("REQUEUE")) {
    const bool is_hopeless = is_listed(
        reason, {"PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit", "BadConstraints",
                 "DependencyNeverSatisfied", "launch failed requeued held"});
    job.state = is_hopeless ? Job::State::Hopeless : Job::State::Waiting;
    job.reason = reason == "None" ? "" : reason;
  } else if (state == "RESV_DEL_HOLD" || state == "SPECIAL_EXIT") {  // Held until someone steps in.
    job.state = Job::State::Hopeless;
    job.reason = state;
  } else if (state == "COMPLETING" || state == "STAGE_OUT") {
    job.state = Job::State::Ending;
  } else if (is_listed(state, {"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "PREEMPTED",
                               "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"})) {
    job.state = Job::State::Ended;
    job.reason = state;
    job.took_its_processes = state != "NODE_FAIL";  // That node may only be cut off.
  }
  return job;
}

}  // namespace

Slurm::Slurm(const std::atomic<bool>* cancelled, Duration patience)
    : options_{.patience = patience, .env = own_environment(), .cancelled = cancelled} {
  std::erase_if(*options_.env, misleads);
}

std::string Slurm::run(const Strings& argv, std::string input) const {
  ProgramOptions options = options_;
  options.input = std::move(input);
  return run_tool(argv, options).out;
}

std::string Slurm::submit(const Submission& submission) const {
  // A site's plugin may print lines of its own first.
  const std::string answer = last_words(run(submission.argv, submission.script), 1);
  std::string id = answer.substr(0, answer.find(';'));
  if (!parse_integer(id)) throw Error("sbatch gave no job id: " + answer);
  return id;
}

void Slurm::dry_run(const Submission& submission) const {
  ProgramOptions options = options_;
  options.input = submission.script;
  dry_run(submission.argv + Strings{"--test-only"}, options);
}

void Slurm::dry_run(const Strings& argv, const ProgramOptions& options) {
  const auto failure = failure_of([&] { run_tool(argv, options); });
  if (!failure) return;
  if (is_lasting_refusal(*failure)) throw UsageError(*failure);
  throw Error(*failure);
}

bool Slurm::has_node_for(const StudySpec& spec) const {
  const Resources& each = spec.resources;
  const std::int64_t slots = spec.launcher.slots;
  Strings argv{"sinfo", "--noheader", "--all", "--exact", "--format=%c|%m|%G"};
  if (!spec.launcher.job.queue.empty()) argv.push_back("--partition=" + spec.launcher.job.queue);
  return std::ranges::any_of(rows_of(run(argv), '|', 3), [&](const Strings& node) {
    return parse_integer(node[0]) >= slots * std::max<std::int64_t>(each.cpus, 1) &&
           parse_integer(node[1]) >= to_mebibytes(slots * each.memory_bytes) &&
           gpus_in(node[2]) >= gpus_for(each, slots);
  });
}

std::vector<Job> Slurm::list(const std::string& prefix) const {
  std::vector<Job> jobs;
  for (const Strings& row : rows_of(run({"squeue", "--noheader", "--all", "--states=all",
                                         user_option(), "--format=%i|%j|%T|%N|%r"}),
                                    '|', 5)) {
    if (!row[1].starts_with(prefix)) continue;
    jobs.push_back(job_from(row));
    jobs.back().name.erase(0, prefix.size());
  }
  return jobs;
}

void Slurm::cancel(const Strings& ids) const {
  if (!ids.empty()) run(Strings{"scancel", "--quiet"} + ids);
}

bool Slurm::has_ended(const std::string& cluster, const std::string& job) const {
  const auto settings = rows_of(run({"scontrol", "show", "config"}), '=', 2);
  if (std::ranges::count(settings, Strings{"ClusterName", cluster}) == 0) return false;
  // For a list, unlike a single id, it is no error that a job has been forgotten.
  const auto rows = rows_of(run({"squeue", "--noheader", "--all", "--states=all",
                                 fmt::format("--jobs={0},{0}", job), "--format=%i||%T||"}),
                            '|', 5);
  return std::ranges::all_of(rows,
                             [](const Strings& row) { return job_from(row).took_its_processes; });
}

Strings Slurm::sbatch(const JobSpec& job, const std::string& name, const std::string& folder,
                      const std::string& output, Duration notice) {
  constexpr std::int64_t kSecondsToReport = 10;
  const std::int64_t lead_seconds =
      std::chrono::ceil<std::chrono::seconds>(notice).count() + kSecondsToReport;
  Strings argv{"sbatch",
               "--parsable",
               "--job-name=" + name,
               "--nodes=1",
               "--ntasks=1",
               "--no-requeue",
               "--chdir=" + folder,
               output_option(output),
               "--open-mode=append",
               fmt::format("--signal=B:USR1@{}", std::min<std::int64_t>(lead_seconds, UINT16_MAX))};
  if (!job.queue.empty()) argv.push_back("--partition=" + job.queue);
  if (!job.account.empty()) argv.push_back("--account=" + job.account);
  if (job.time)
    argv.push_back(
        fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(*job.time).count()));
  return argv;
}

std::string Slurm::output_option(const std::string& path) {
  // A backslash anywhere turns Slurm's % patterns off, and is itself an escape.
  const char special = contains(path, "\\") ? '\\' : '%';
  std::string option = "--output=";
  for (const char c : path) option.append(c == special ? 2 : 1, c);
  return option;
}

std::string Slurm::user_option() { return fmt::format("--user={}", ::getuid()); }

Strings Slurm::resource_options(const StudySpec& spec) {
  const Resources& each = spec.resources;
  const std::int64_t slots = spec.launcher.slots;
  Strings options;
  if (each.cpus > 0 || slots > 1)
    options.push_back(
        fmt::format("--cpus-per-task={}", slots * std::max<std::int64_t>(each.cpus, 1)));
  if (each.memory_bytes > 0)
    options.push_back(fmt::format("--mem={}M", to_mebibytes(slots * each.memory_bytes)));
  if (each.gpus > 0) options.push_back(fmt::format("--gres=gpu:{}", gpus_for(each, slots)));
  return options;
}

}  // namespace assay
