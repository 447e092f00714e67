#pragma once

#include <functional>
#include <optional>
#include <string>

#include "driver/cli/locate.hpp"
#include "driver/launchers/scheduler.hpp"
#include "driver/runtime/driver_loop.hpp"

// What commands do differently for a study on a cluster.
namespace assay::cli {

enum class Purpose { Check, Run, Submit };

struct JobPreview {
  std::optional<Submission> executor;
  std::optional<Submission> driver;
};

// Asks the scheduler whether the study's jobs could ever run, and throws UsageError if not. Where
// it cannot be asked, that becomes one of the study's warnings.
JobPreview dry_run_jobs(LoadedStudy& study, Purpose purpose);

// As one link of a DriverChain.
DriveResult drive_as_job(OwnedStudy& study, StudyMachine& machine);
// In the place of any driver that waits as a job.
DriveResult drive_in_person(OwnedStudy& study, StudyMachine& machine,
                            const std::function<void()>& on_listening);

// These two are for commands that do not own the study.
void cut_driver_chain(const std::string& dir);
std::string describe_queued_driver(const std::string& dir);  // Empty if there is none.

}  // namespace assay::cli
