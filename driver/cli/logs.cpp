#include <fmt/format.h>
#include <sys/inotify.h>

#include <array>

#include "driver/cli/console.hpp"
#include "driver/cli/locate.hpp"
#include "driver/report/logs.hpp"
#include "driver/report/repeats.hpp"
#include "driver/runtime/driver_client.hpp"

namespace assay::cli {
namespace {

// Neither the store nor a write on another host announces itself.
constexpr Duration kLookInterval(500);

struct Sighting {
  std::optional<RunLog> log;  // If there is such a trial.
  bool may_grow = false;
  std::optional<std::int64_t> seed;  // If it has several runs.
};

Sighting look_up(const std::string& dir, TrialId id, std::optional<std::int64_t> seed) {
  StudyReader reader(dir);
  const StudyView study = reader.view();
  const auto trial = study.trial(id);
  if (!trial)
    return {.may_grow = study.driver && id >= 0 && id < study.progress().total.value_or(INT64_MAX)};
  const Run& run = trial->runs[choose_repeat(*trial, seed)];
  return {RunLog(dir, id, run), study.driver && !is_finished(run.state),
          trial->runs.size() > 1 ? std::optional(run.seed) : std::nullopt};
}

void print_from(const RunLog& log, std::int64_t& offset) {
  constexpr std::int64_t kBlockBytes = 1 << 20;
  for (std::string block; !(block = log.read(offset, kBlockBytes)).empty();
       offset += std::ssize(block))
    print(block);
}

}  // namespace

int logs_command(const Arguments& arguments) {
  const std::string dir = locate_study(arguments);
  const TrialId id = arguments.trial_ids.front();
  Sighting trial = look_up(dir, id, arguments.run_seed);
  if (trial.seed && !arguments.run_seed)
    tell(fmt::format("This is the run with seed {}. --seed shows another.\n", *trial.seed));
  const Fd changes(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  std::int64_t offset = 0;
  for (; arguments.follow && trial.may_grow;
       trial = look_up(dir, id, trial.seed ? trial.seed : arguments.run_seed)) {
    if (trial.log) ::inotify_add_watch(changes.get(), trial.log->path().c_str(), IN_MODIFY);
    for (const auto until = Clock::now() + kLookInterval; Clock::now() < until;
         wait_readable({changes.get()}, until)) {
      std::array<char, 4096> events{};
      read_some(changes.get(), events);
      if (trial.log) print_from(*trial.log, offset);
    }
  }
  if (!trial.log)
    throw UsageError(fmt::format("there is no trial {}. `assay trials` lists them", id));
  if (arguments.json) {
    print_json(
        Map{{"trial", id}, {"path", trial.log->path()}, {"output", trial.log->read(0, INT64_MAX)}});
  } else {
    print_from(*trial.log, offset);
  }
  return kExitDone;
}

}  // namespace assay::cli
