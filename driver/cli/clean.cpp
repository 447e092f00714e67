#include <fmt/format.h>

#include <csignal>

#include <set>
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/wire/rendezvous.hpp"
#include "driver/cli/console.hpp"
#include "driver/cli/locate.hpp"
#include "driver/launchers/driver_chain.hpp"
#include "driver/recovery/job_orphans.hpp"
#include "driver/recovery/ownership.hpp"
#include "driver/recovery/process_orphans.hpp"
#include "driver/recovery/reaping.hpp"
#include "driver/runtime/driver_client.hpp"
#include "driver/runtime/owned_study.hpp"

namespace assay::cli {
namespace {

struct OwnedResources {
  Site site;
  std::vector<Executor> executors;
};

// Nothing for a copy, which owns nothing. The keys name the study even if its store is damaged.
std::optional<OwnedResources> resources_owned_by(const std::string& dir) {
  const auto keys = read_keys(dir);
  try {
    Store store = open_unowned_store(dir);
    if (is_copy(dir, store.identity())) return std::nullopt;
    return OwnedResources{site_of(dir, store, define_stored(dir, store.latest_revision()).spec),
                          store.executors()};
  } catch (const Error& failure) {
    const auto address = read_address(dir);
    if (!keys || !address || address->is_copied) throw;
    tell(fmt::format("warning: {}\n", failure.what()));
    OwnedResources owned{{.study_dir = dir, .study_id = keys->study_id, .has_launched = true}};
    failure_of([&] {
      owned.site.spec =
          define_stored(dir, {.text = read_file(resolve_path(dir, layout::kStudyFile)).value_or(""),
                              .name = "study"})
              .spec;
    });
    return owned;
  }
}

Orphan as_orphan(const char* kind, const ProcessIdentity& process, std::string description) {
  return {kind, process.pid, process.start_ticks, std::move(description)};
}

// Whatever would replace a thing goes before it: drivers, then jobs, then processes.
class Cleaning {
 public:
  Cleaning(OwnedResources owned, bool dry_run)
      : owned_(std::move(owned)),
        dir_(owned_.site.study_dir),
        grace_(owned_.site.spec.grace),
        dry_run_(dry_run) {}

  Sweep run() {
    if (DriverChain::is_recorded(dir_)) end_driver_jobs();
    if (const auto owner = find_owner(dir_)) end_driver(*owner);
    if (!sweep_.ended.empty()) owned_ = resources_owned_by(dir_).value_or(owned_);

    std::set<LauncherKind> kinds;
    if (owned_.site.has_launched) kinds.insert(owned_.site.spec.launcher.kind);
    for (const Executor& executor : owned_.executors) {
      if (executor.state != ExecutorState::Gone) kinds.insert(executor.launcher);
    }
    for (const LauncherKind kind : kinds) {
      if (is_cluster(kind)) end_executor_jobs(kind);
    }
    ProcessOrphans processes = ProcessOrphans::of_study(owned_.site.study_id, owned_.executors);
    end(processes);
    note_distant_executors();
    return sweep_;
  }

 private:
  void end(OrphanSource& source) {
    const Sweep part = dry_run_ ? Sweep{source.list()} : end_orphans(source, grace_, false);
    sweep_.ended.insert(sweep_.ended.end(), part.ended.begin(), part.ended.end());
    sweep_.left.insert(sweep_.left.end(), part.left.begin(), part.left.end());
  }

  // True if none of them is left.
  bool end_jobs(JobOrphans jobs) {
    const std::size_t left_before = sweep_.left.size();
    if (const auto failure = failure_of([&] { end(jobs); }))
      sweep_.left.push_back({.kind = "jobs", .description = *failure, .job = owned_.site.tag()});
    return !dry_run_ && sweep_.left.size() == left_before;
  }

  void end_driver_jobs() {
    const DriverChain chain(owned_.site);
    if (end_jobs({[&] { return chain.jobs(); },
                  [&](const Strings& ids, bool) { chain.slurm().cancel(ids); }}))
      chain.forget();
  }

  void end_executor_jobs(LauncherKind kind) {
    const std::atomic<bool> never = false;
    const auto scheduler = scheduler_for(kind).make(owned_.site, never);
    if (end_jobs(JobOrphans(*scheduler))) failure_of([&] { scheduler->clean_up(); });
  }

  // Given the time, it ends everything in good order itself.
  void end_driver(const Owner& owner) {
    const bool is_here = owner.liveness == Liveness::Alive;
    bool is_gone = dry_run_;
    if (is_here && !dry_run_) {
      ask_to_end(process_of(owner.process));
      if (!await_end(owner.process, Clock::now() + grace_ + std::chrono::seconds(5)))
        send_signal(process_of(owner.process), SIGKILL);
      is_gone = await_end(owner.process, Clock::now() + std::chrono::seconds(5));
    } else if (!dry_run_) {
      failure_of([&] {
        ask_driver(dir_, {.verb = Verb::Stop});
        is_gone = await_no_owner(dir_, Clock::now() + grace_ + kTimeToWindUp);
      });
    }
    (is_gone ? sweep_.ended : sweep_.left)
        .push_back(as_orphan("driver", owner.process, "on " + owner.process.host));
  }

  void note_distant_executors() {
    for (const Executor& executor : owned_.executors) {
      if (executor.state == ExecutorState::Gone || is_cluster(executor.launcher) ||
          executor.process.pid == 0 || liveness_of(executor.process) != Liveness::Unknown)
        continue;
      sweep_.left.push_back(as_orphan("executor", executor.process,
                                      fmt::format("{0} on {1}: run `assay clean` on {1}",
                                                  executor.name, executor.process.host)));
    }
  }

  OwnedResources owned_;
  const std::string dir_;
  const Duration grace_;
  const bool dry_run_;
  Sweep sweep_;
};

List to_list(const std::vector<Orphan>& orphans) {
  List list;
  for (const Orphan& orphan : orphans)
    list.emplace_back(Map{{"kind", orphan.kind},
                          {"id", orphan.job.empty() ? Value(orphan.id) : Value(orphan.job)},
                          {"description", orphan.description}});
  return list;
}

}  // namespace

int clean_command(const Arguments& arguments) {
  const std::string dir = locate_study(arguments);
  const auto owned = resources_owned_by(dir);
  const Sweep sweep = owned ? Cleaning(*owned, arguments.dry_run).run() : Sweep();
  if (!arguments.dry_run && is_writable(dir))
    log_sweep(Log(resolve_path(dir, layout::kDriverLog)), sweep);
  if (arguments.json) {
    print_json(Map{{arguments.dry_run ? "would_end" : "ended", to_list(sweep.ended)},
                   {"unconfirmed", to_list(sweep.left)}});
  } else {
    for (const Orphan& orphan : sweep.ended)
      print(fmt::format("{} {}\n", arguments.dry_run ? "would end" : "ended", orphan.describe()));
    for (const Orphan& orphan : sweep.left)
      print(fmt::format("not confirmed gone: {}\n", orphan.describe()));
    if (sweep.ended.empty() && sweep.left.empty()) print("Nothing of this study is running.\n");
  }
  return sweep.left.empty() || arguments.dry_run ? kExitDone : kExitFailed;
}

}  // namespace assay::cli
