#include "driver/cli/console.hpp"
#include "driver/cli/locate.hpp"
#include "driver/report/study_report.hpp"
#include "driver/runtime/driver_client.hpp"

namespace assay::cli {

int status_command(const Arguments& arguments) {
  StudyReader reader(locate_study(arguments));
  arguments.json ? print_json(status_json(reader.view())) : print(status_text(reader.view()));
  return kExitDone;
}

}  // namespace assay::cli
