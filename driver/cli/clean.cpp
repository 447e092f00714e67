#include <fmt/format.h>

#include <csignal>

#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/wire/rendezvous.hpp"
#include "driver/cli/console.hpp"
#include "driver/cli/locate.hpp"
#include "driver/recovery/ownership.hpp"
#include "driver/recovery/process_orphans.hpp"
#include "driver/recovery/reaping.hpp"
#include "driver/runtime/driver_client.hpp"

namespace assay::cli {
namespace {

struct Estate {
  std::string study_id;
  std::vector<Executor> executors;
  Duration grace = StudySpec().grace;
};

// Nothing for a copy, which owns nothing. The keys name the study even if its store is damaged.
std::optional<Estate> estate_of(const std::string& dir) {
  const auto keys = read_keys(dir);
  try {
    Store store = open_unowned_store(dir);
    const StudyIdentity identity = store.identity();
    if (!is_same_folder(dir, identity.folder)) return std::nullopt;
    return Estate{identity.id, store.executors(),
                  define_stored(dir, store.latest_revision()).spec.grace};
  } catch (const Error& failure) {
    const auto address = read_address(dir);
    if (!keys || !address || address->is_copied) throw;
    tell(fmt::format("warning: {}\n", failure.what()));
    return Estate{keys->study_id};
  }
}

Orphan as_orphan(const char* kind, const ProcessIdentity& process, std::string description) {
  return {kind, process.pid, process.start_ticks, std::move(description)};
}

// It would only replace what is ended. Given the time, it ends everything in good order itself.
void end_driver(const Owner& owner, Duration grace, bool dry_run, Sweep& sweep) {
  const Orphan driver = as_orphan("driver", owner.process, "on " + owner.process.host);
  if (owner.liveness == Liveness::Alive && !dry_run) {
    ask_to_end(process_of(owner.process));
    if (!await_end(owner.process, Clock::now() + grace + std::chrono::seconds(5)))
      send_signal(process_of(owner.process), SIGKILL);
    await_end(owner.process, Clock::now() + std::chrono::seconds(5));
  }
  const bool gone =
      dry_run ? owner.liveness == Liveness::Alive : liveness_of(owner.process) == Liveness::Dead;
  (gone ? sweep.ended : sweep.left).push_back(driver);
}

Sweep clean(const std::string& dir, bool dry_run) {
  Sweep sweep;
  auto estate = estate_of(dir);
  if (!estate) return sweep;
  if (const auto owner = find_owner(dir)) {
    end_driver(*owner, estate->grace, dry_run, sweep);
    estate = estate_of(dir).value_or(*estate);
  }
  ProcessOrphans processes = ProcessOrphans::of_study(estate->study_id, estate->executors);
  const Sweep local =
      dry_run ? Sweep{processes.list()} : end_orphans(processes, estate->grace, false);
  sweep.ended.insert(sweep.ended.end(), local.ended.begin(), local.ended.end());
  sweep.left.insert(sweep.left.end(), local.left.begin(), local.left.end());
  for (const Executor& executor : estate->executors) {
    if (executor.state == ExecutorState::Gone || executor.process.pid == 0 ||
        liveness_of(executor.process) != Liveness::Unknown)
      continue;
    sweep.left.push_back(as_orphan(
        "executor", executor.process,
        fmt::format("{0} on {1}: run `assay clean` on {1}", executor.name, executor.process.host)));
  }
  return sweep;
}

List to_list(const std::vector<Orphan>& orphans) {
  List list;
  for (const Orphan& orphan : orphans)
    list.emplace_back(
        Map{{"kind", orphan.kind}, {"id", orphan.id}, {"description", orphan.description}});
  return list;
}

}  // namespace

int clean_command(const Arguments& arguments) {
  const std::string dir = locate_study(arguments);
  const Sweep sweep = clean(dir, arguments.dry_run);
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
