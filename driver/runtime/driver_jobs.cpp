#include <fmt/format.h>

#include "common/model/layout.hpp"
#include "driver/launchers/driver_chain.hpp"
#include "driver/runtime/driver_loop.hpp"
#include "driver/terminal/console.hpp"

namespace assay {
namespace {

void warn_of(const char* action, const std::function<void()>& work) {
  if (const auto failure = failure_of(work))
    tell(fmt::format("warning: could not {}: {}\n", action, *failure));
}

void end_chain(DriverChain& chain) {
  warn_of("cancel the driver's next job", [&] {
    chain.cut();
    chain.forget();
  });
}

}  // namespace

DriveResult drive_as_job(OwnedStudy& study, StudyMachine& machine) {
  DriverChain chain(study.site());
  bool has_successor = false;
  if (chain.note_start(fmt::format("{} finished, {} steps", machine.progress().finished(),
                                   machine.steps_of_unfinished_trials()))) {
    warn_of("queue the driver's next job, so the study ends with this one", [&] {
      chain.queue_successor();
      has_successor = true;
    });
  } else {
    machine.give_up(fmt::format("{} driver jobs in a row made no progress. See {}",
                                DriverChain::kMostStalls, layout::kDriverJobsOutput));
  }
  DriveResult result = drive(study, machine, {.has_successor = has_successor});
  if (result.conclusion) {
    end_chain(chain);
  } else if (!machine.running_runs().empty()) {
    chain.note_progress();
  }
  return result;
}

DriveResult drive_in_person(OwnedStudy& study, StudyMachine& machine,
                            const std::function<void()>& on_listening) {
  if (DriverChain::is_recorded(study.dir())) {
    DriverChain chain(study.site(), DriverChain::kPatienceOfCommands);
    end_chain(chain);
  }
  return drive(study, machine, {on_listening});
}

}  // namespace assay
