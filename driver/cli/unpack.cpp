#include <fmt/format.h>

#include <numeric>

#include "driver/cli/commands.hpp"
#include "driver/store/packs.hpp"
#include "driver/study/driver_client.hpp"

namespace assay::cli {

int unpack_command(const Arguments& arguments) {
  const std::string dir = locate_study(arguments);
  const std::int64_t trials = StudyReader(dir).view().progress().trials();
  std::vector<TrialId> ids = arguments.trial_ids;
  for (const TrialId id : ids) {
    if (id < 0 || id >= trials)
      throw UsageError(fmt::format("there is no trial {}. `assay trials` lists them", id));
  }
  if (ids.empty()) {
    ids.resize(trials);
    std::iota(ids.begin(), ids.end(), 0);
  }
  std::erase_if(ids, [&](TrialId id) { return !packs::unpack(dir, id, dir); });
  arguments.json ? print_json(Map{{"trials", ids}})
                 : print(fmt::format("unpacked {}\n", count_of(std::ssize(ids), "trial")));
  return kExitDone;
}

}  // namespace assay::cli
