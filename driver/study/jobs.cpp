#include "driver/study/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/os/spawn.hpp"
#include "driver/config/readers.hpp"
#include "driver/launchers/driver_chain.hpp"
#include "driver/launchers/slurm_limits.hpp"
#include "driver/study/driver_client.hpp"
#include "driver/study/owned_study.hpp"

namespace assay {
namespace {

void require_program(const SchedulerEntry& entry, const std::string& program) {
  if (failure_of([&] { find_program(program, "/", environment_variable("PATH")); })) {
    throw Error(fmt::format(
        "`{}` is not on PATH. Run this on the cluster's login node, with {}'s module loaded",
        program, entry.title));
  }
  if (entry.check_host != nullptr) entry.check_host();
}

std::string jobs_of_pool(const LauncherSpec& launcher, std::size_t pool) {
  if (launcher.has_hosts()) return "its executor on " + launcher.pools[pool].host;
  return launcher.pools.size() > 1 ? fmt::format("the jobs of pool {}", pool + 1) : "its jobs";
}

// Returns nullopt if no chain is recorded, or if the record was copied along with the folder.
std::optional<DriverChain> recorded_chain(const std::string& dir) {
  if (!DriverChain::is_recorded(dir)) return std::nullopt;
  const StudyIdentity identity = open_unowned_store(dir).identity();
  if (is_copy(dir, identity)) return std::nullopt;
  return DriverChain({dir, identity.id}, DriverChain::kPatienceOfCommands);
}

}  // namespace

JobPreview dry_run_jobs(LoadedStudy& study, Purpose purpose) {
  const StudySpec& spec = study.definition.spec;
  if (!is_cluster(spec.launcher.kind)) return {};
  Site site{study.dir, "ID", spec};
  ExecutorId next = 1;
  if (purpose == Purpose::Check && exists(resolve_path(study.dir, layout::kStore))) {
    StudyReader reader(study.dir);
    site.study_id = reader.store().identity().id;
    next += reader.store().progress().last_executor;
  }

  const config::Node& place = *study.definition.document.find("launcher");
  const std::atomic<bool> never = false;
  const SchedulerEntry& entry = scheduler_for(spec.launcher.kind);
  const auto scheduler = entry.make(site, never);
  const std::string program = config::at_place_of(place, [&] { return scheduler->program(); });
  const auto unreachable = failure_of([&] { require_program(entry, program); });
  if (unreachable && purpose != Purpose::Check) place.fail(*unreachable);
  Strings doubts = unreachable ? Strings{*unreachable} : Strings();
  const auto vet = [&](const std::string& subject, const auto& work) {
    try {
      work();
    } catch (const UsageError& refusal) {
      place.fail(fmt::format("{} can never run: {}", subject, refusal.what()));
    } catch (const Error& failure) {
      if (!unreachable && !is_listed(failure.what(), doubts)) doubts.emplace_back(failure.what());
    }
  };

  JobPreview preview;
  const std::vector<JobSpec>& pools = spec.launcher.pools;
  if (DriverChain::fits(spec) && purpose != Purpose::Run)
    vet("its jobs", [&] { preview.driver = DriverChain(site).submission(1); });
  preview.time_limit = Duration();
  for (std::int64_t pool = 0; pool < std::ssize(pools); ++pool) {
    std::optional<Duration> limit = pools[pool].time;
    vet(jobs_of_pool(spec.launcher, pool), [&] {
      const Submission submission = scheduler->submission(
          executor_to_launch(next, spec.launcher, pool, usual_job_size(spec)), {});
      if (pool == 0) preview.executor = submission;
      if (unreachable) return;
      scheduler->dry_run(submission);
      if (purpose == Purpose::Check) scheduler->try_route();
      limit = scheduler->time_limit(pools[pool]);
    });
    preview.time_limit =
        limit && preview.time_limit ? std::max(preview.time_limit, limit) : std::nullopt;
  }
  if (preview.driver && purpose == Purpose::Submit) {
    vet("the driver's job", [&] {
      scheduler->dry_run(*preview.driver);
      scheduler->time_limit(spec.launcher.driver_job);
    });
  }
  if (preview.time_limit && spec.timeout > preview.time_limit && !spec.can_continue)
    study.definition.document.find("timeout")->fail(fmt::format(
        "a run may take {}, which can never fit in a job's `time` of {}, and nothing shows that it "
        "can continue in the next job. Raise `time`, or save checkpoints in {{checkpoint_dir}}",
        format_duration(spec.timeout.value_or(Duration())), format_duration(*preview.time_limit)));
  for (const std::string& doubt : doubts)
    study.warnings.push_back(
        fmt::format("{} did not confirm that the jobs fit: {}", entry.title, doubt));
  if (doubts.empty()) preview.vetted_by = entry.title;
  return preview;
}

std::string obstacle_to_driver_job(const StudySpec& spec) {
  if (!DriverChain::fits(spec)) return "";
  const std::string why =
      why_no_driver_job(Slurm(nullptr, DriverChain::kPatienceOfCommands), spec.launcher);
  if (why.empty()) return "";
  return fmt::format(
      "`assay submit` runs the driver in the background on this host, and not as a job, since {}. "
      "`driver: {{qos: NAME, partition: NAME}}` in the launcher lets it use others.\n",
      why);
}

std::optional<std::string> cut_driver_chain(const std::string& dir) {
  auto chain = recorded_chain(dir);
  return chain ? failure_of([&] { chain->cut(); }) : std::nullopt;
}

std::string describe_queued_driver(const std::string& dir) {
  const auto chain = recorded_chain(dir);
  if (!chain) return "";
  std::vector<Job> jobs;
  if (const auto failure = failure_of([&] { jobs = chain->jobs(); }))
    return "its driver may wait as a job, but " + *failure;
  std::erase_if(jobs, [](const Job& job) { return job.state == Job::State::Ending; });
  if (jobs.empty()) return "";
  const Job& job = *std::ranges::max_element(jobs, {}, &Job::state);
  if (job.state == Job::State::Running)
    return fmt::format("its driver is starting as job {}", job.id);
  return fmt::format("its driver is pending as job {}{}", job.id,
                     job.reason.empty() ? "" : ": " + job.reason);
}

}  // namespace assay
