#include <fcntl.h>
#include <fmt/format.h>
#include <sys/inotify.h>

#include <array>

#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "driver/cli/console.hpp"
#include "driver/cli/locate.hpp"
#include "driver/report/repeats.hpp"
#include "driver/runtime/driver_client.hpp"

namespace assay::cli {
namespace {

// Neither the store nor a write on another host announces itself.
constexpr Duration kLookInterval(500);

struct Sighting {
  std::string log;  // Empty if there is no such trial.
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
  return {fmt::format("{}/{}/{}", dir, run.folder, layout::kOutput),
          study.driver && !is_finished(run.state),
          trial->runs.size() > 1 ? std::optional(run.seed) : std::nullopt};
}

void print_from(const std::string& log, off_t& offset) {
  if (!exists(log)) return;
  const Fd file = open_file(log, O_RDONLY);
  ::lseek(file.get(), offset, SEEK_SET);
  read_blocks(file.get(), [&](std::string_view block) {
    print(block);
    offset += std::ssize(block);
  });
}

}  // namespace

int logs_command(const Arguments& arguments) {
  const std::string dir = locate_study(arguments);
  const TrialId id = arguments.trial_ids.front();
  Sighting trial = look_up(dir, id, arguments.run_seed);
  if (trial.seed && !arguments.run_seed)
    tell(fmt::format("This is the run with seed {}. --seed shows another.\n", *trial.seed));
  const Fd changes(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  off_t offset = 0;
  for (; arguments.follow && trial.may_grow;
       trial = look_up(dir, id, trial.seed ? trial.seed : arguments.run_seed)) {
    ::inotify_add_watch(changes.get(), trial.log.c_str(), IN_MODIFY);
    for (const auto until = Clock::now() + kLookInterval; Clock::now() < until;
         wait_readable({changes.get()}, until)) {
      std::array<char, 4096> events{};
      read_some(changes.get(), events);
      print_from(trial.log, offset);
    }
  }
  if (trial.log.empty())
    throw UsageError(fmt::format("there is no trial {}. `assay trials` lists them", id));
  if (arguments.json) {
    print_json(
        Map{{"trial", id}, {"path", trial.log}, {"output", read_file(trial.log).value_or("")}});
  } else {
    print_from(trial.log, offset);
  }
  return kExitDone;
}

}  // namespace assay::cli
