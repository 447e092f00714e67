#include "driver/cli/console.hpp"
#include "driver/cli/jobs.hpp"
#include "driver/cli/locate.hpp"
#include "driver/report/study_report.hpp"
#include "driver/runtime/driver_client.hpp"

namespace assay::cli {

int status_command(const Arguments& arguments) {
  StudyReader reader(locate_study(arguments));
  StudyView study = reader.view();
  if (!study.driver) study.queued_driver = describe_queued_driver(study.dir);
  arguments.json ? print_json(status_json(study)) : print(status_text(study));
  return kExitDone;
}

}  // namespace assay::cli
